package render

import (
	"math"
	"strings"
	"text/template"
)

// guards wraps the functions that turn a small number into a large allocation. The watchdog would
// stop them too, but only after the damage and at the price of a worker.
func (m *machine) guards() template.FuncMap {
	const intBytes, seqItemBytes = 8, 64
	until := m.functions["until"].(func(int) []int)
	untilStep := m.functions["untilStep"].(func(int, int, int) []int)
	seq := m.functions["seq"].(func(...int) string)
	repeat := m.functions["repeat"].(func(int, string) string)
	indenting := func(name string) func(int, string) string {
		indent := m.functions[name].(func(int, string) string)
		return func(spaces int, s string) string {
			m.reserve(float64(spaces) * float64(strings.Count(s, "\n")+1))
			return indent(spaces, s)
		}
	}
	return template.FuncMap{
		"until": func(count int) []int {
			m.reserve(intBytes * math.Abs(float64(count)))
			return until(count)
		},
		"untilStep": func(start, stop, step int) []int {
			m.reserve(intBytes * steps(start, stop, step))
			return untilStep(start, stop, step)
		},
		"seq": func(bounds ...int) string {
			m.reserve(seqItemBytes * seqLength(bounds))
			return seq(bounds...)
		},
		"repeat": func(count int, s string) string {
			m.reserve(float64(count) * float64(len(s)))
			return repeat(count, s)
		},
		"indent": indenting("indent"), "nindent": indenting("nindent"),
	}
}

// reserve panics, which text/template turns into the calling function's error, unless a result
// of that size leaves room to be grown and copied.
func (m *machine) reserve(bytes float64) {
	if bytes > float64(m.memoryBytes/4) {
		panic(outOfMemory(m.memoryBytes))
	}
}

func steps(start, stop, step int) float64 {
	if step == 0 {
		return 0
	}
	return (float64(stop) - float64(start)) / float64(step)
}

func seqLength(bounds []int) float64 {
	switch len(bounds) {
	case 1:
		return math.Abs(float64(bounds[0]))
	case 2:
		return math.Abs(steps(bounds[0], bounds[1], 1))
	case 3:
		return steps(bounds[0], bounds[2], bounds[1])
	}
	return 0
}
