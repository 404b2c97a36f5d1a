package engine

import (
	"math"
	"strings"
	"text/template"

	"github.com/headroom-k8s/headroom/internal/render"
)

// boundedFuncs wraps the functions that turn a small number into a large allocation. The watchdog would
// stop them too, but only after the allocation, and by ending the worker.
func (e *Executor) boundedFuncs() template.FuncMap {
	const intBytes, seqItemBytes = 8, 64
	until := e.functions["until"].(func(int) []int)
	untilStep := e.functions["untilStep"].(func(int, int, int) []int)
	seq := e.functions["seq"].(func(...int) string)
	repeat := e.functions["repeat"].(func(int, string) string)
	indenting := func(name string) func(int, string) string {
		indent := e.functions[name].(func(int, string) string)
		return func(spaces int, s string) string {
			e.reserve(float64(spaces) * float64(strings.Count(s, "\n")+1))
			return indent(spaces, s)
		}
	}
	return template.FuncMap{
		"until": func(count int) []int {
			e.reserve(intBytes * math.Abs(float64(count)))
			return until(count)
		},
		"untilStep": func(start, stop, step int) []int {
			e.reserve(intBytes * steps(start, stop, step))
			return untilStep(start, stop, step)
		},
		"seq": func(bounds ...int) string {
			e.reserve(seqItemBytes * seqLength(bounds))
			return seq(bounds...)
		},
		"repeat": func(count int, s string) string {
			e.reserve(float64(count) * float64(len(s)))
			return repeat(count, s)
		},
		"indent": indenting("indent"), "nindent": indenting("nindent"),
	}
}

// reserve panics if a result of that size would leave no room to grow or copy it. text/template
// turns the panic into an error of the calling function.
func (e *Executor) reserve(bytes float64) {
	if bytes > float64(e.memoryBytes/4) {
		panic(render.OutOfMemory(e.memoryBytes))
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
