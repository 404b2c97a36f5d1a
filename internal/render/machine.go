package render

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// errUnwinding passes up through nested templates in place of the cause, whose text would
// otherwise be copied and grow at every level.
var errUnwinding = errors.New("a nested template failed")

// machine runs templates, one rendering at a time. Parsed templates are bound to its functions,
// so it lives as long as they do and holds the state of the current rendering.
type machine struct {
	functions   template.FuncMap
	memoryBytes int64
	random      randomness
	execution
}

type execution struct {
	set *templateSet
	// scope is where include looks: the chart's templates, or a tpl call's extension of them.
	scope    *template.Template
	file     string
	lookup   func(Query) []byte
	lookups  int
	depths   map[string]int
	tplDepth int
	// cause is the innermost failure.
	cause error
}

type renderedFile struct{ name, text string }

func newMachine(memoryBytes int64) *machine {
	m := &machine{functions: helmFunctions(), memoryBytes: memoryBytes}
	maps.Copy(m.functions, template.FuncMap{
		"include": m.include, "tpl": m.tpl, "lookup": m.lookUp, "required": required,
		"fail":          func(message string) (string, error) { return "", errors.New(message) },
		"getHostByName": func(string) string { return "" },
	})
	maps.Copy(m.functions, m.standIns())
	maps.Copy(m.functions, m.guards())
	maps.Copy(m.functions, shortcuts(m.functions))
	return m
}

func (m *machine) run(set *templateSet, scopes map[string]common.Values, seed string, lookup func(Query) []byte) (files []renderedFile, err error) {
	m.execution = execution{set: set, scope: set.root, lookup: lookup, depths: map[string]int{}}
	m.random.reset(seed)
	defer func() {
		// As in Helm: text/template lets some of reflect's panics through.
		if r := recover(); r != nil {
			err = templateError(m.file, fmt.Errorf("%v", r))
		}
		m.execution = execution{}
	}()
	room := maxOutputBytes
	for _, file := range set.files {
		dot := scopes[file.chart]
		dot["Template"] = common.Values{"Name": file.name, "BasePath": path.Join(file.chart, "templates")}
		m.file = file.name
		output, err := m.execute(set.root.Lookup(file.name), dot, room)
		if err != nil {
			return nil, m.cause
		}
		room -= len(output)
		files = append(files, renderedFile{belowRoot(file.name), withoutNoValue(output)})
	}
	return files, nil
}

func withoutNoValue(output string) string { return strings.ReplaceAll(output, "<no value>", "") }

func (m *machine) execute(t *template.Template, dot any, room int) (string, error) {
	output := cappedBuilder{room: room}
	if err := t.Execute(&output, dot); err != nil {
		return "", m.abort(err)
	}
	return output.text.String(), nil
}

// abort keeps the first cause. Templates cannot catch errors, so that one ends the rendering.
func (m *machine) abort(err error) error {
	if m.cause != nil {
		return errUnwinding
	}
	if limit, ok := errors.AsType[*LimitError](err); ok {
		m.cause = limit
	} else {
		m.cause = templateError(m.file, err)
	}
	return errUnwinding
}

func (m *machine) include(name string, dot any) (string, error) {
	included := m.scope.Lookup(name)
	if included == nil {
		return "", fmt.Errorf("no template is named %q", name)
	}
	if m.depths[name] > maxIncludeDepth {
		return "", fmt.Errorf("%q includes itself more than %d times", name, maxIncludeDepth)
	}
	m.depths[name]++
	output, err := m.execute(included, dot, maxOutputBytes)
	m.depths[name]--
	return output, err
}

func (m *machine) tpl(source string, dot any) (string, error) {
	if !strings.Contains(source, "{{") && strings.TrimSpace(source) != "" {
		return withoutNoValue(source), nil
	}
	if m.tplDepth >= maxTplDepth {
		return "", &LimitError{Limit: "depth", Message: fmt.Sprintf("tpl was nested more than %d deep", maxTplDepth)}
	}
	outer := m.scope
	extended, parsed, err := m.parseText(source)
	if err != nil {
		return "", err
	}
	m.scope, m.tplDepth = extended, m.tplDepth+1
	output, err := m.execute(parsed, dot, maxOutputBytes)
	m.scope, m.tplDepth = outer, m.tplDepth-1
	return withoutNoValue(output), err
}

// parseText also returns the templates that the text can see.
func (m *machine) parseText(source string) (scope, parsed *template.Template, err error) {
	// Templates that the text defines must not outlast the call, but a copy of them all is slow.
	if m.scope == m.set.root && !strings.Contains(source, "define") && !strings.Contains(source, "block") {
		parsed, err = m.set.parseText(source)
		return m.scope, parsed, err
	}
	if scope, err = m.scope.Clone(); err == nil {
		parsed, err = scope.Option("missingkey=zero").New(scope.Name()).Parse(source)
	}
	return scope, parsed, err
}

func (m *machine) lookUp(apiVersion, kind, namespace, name string) (map[string]any, error) {
	found := map[string]any{}
	if m.lookup == nil {
		return found, nil
	}
	if m.lookups++; m.lookups > maxLookups {
		return nil, &LimitError{Limit: "time", Message: fmt.Sprintf("the chart called lookup more than %d times", maxLookups)}
	}
	data := m.lookup(Query{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
	if len(data) > 0 && kjson.Unmarshal(data, &found) != nil {
		return nil, &LimitError{Limit: "crash", Message: "the answer to a lookup could not be read"}
	}
	return found, nil
}

func required(message string, value any) (any, error) {
	if value == nil || value == "" {
		return value, errors.New(message)
	}
	return value, nil
}

type cappedBuilder struct {
	text strings.Builder
	room int
}

func (b *cappedBuilder) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > b.room {
		return 0, tooMuchOutput()
	}
	return b.text.Write(p)
}
