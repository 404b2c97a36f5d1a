package engine

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/headroom-k8s/headroom/internal/render"
)

// errUnwinding passes up through nested templates in place of the cause, whose text would
// otherwise be copied and grow at every level.
var errUnwinding = errors.New("a nested template failed")

// Executor runs templates, one rendering at a time. Parsed templates are bound to its functions,
// so it lives as long as they do and holds the state of the current rendering.
type Executor struct {
	functions   template.FuncMap
	memoryBytes int64
	random      randomness
	execution
}

// surroundings are what a rendering is given besides its chart and values.
type surroundings struct {
	seed   string
	lookup func(render.Query) []byte
	// served lists the APIs that a lookup may name. It is empty when they are not known.
	served []string
}

type execution struct {
	surroundings
	set *templateSet
	// scope is where include looks: the chart's templates, or a tpl call's extension of them.
	scope    *template.Template
	file     string
	lookups  int
	depths   map[string]int
	tplDepth int
	// cause is the innermost failure.
	cause error
	// reads collects the names that influenced the failure, at every level of nested templates.
	reads *reads
}

type renderedFile struct{ name, text string }

// NewExecutor returns an executor that refuses allocations which would not fit in memoryBytes.
func NewExecutor(memoryBytes int64) *Executor {
	e := &Executor{functions: helmFunctions(), memoryBytes: memoryBytes}
	maps.Copy(e.functions, template.FuncMap{
		"include": e.include, "tpl": e.tpl, "lookup": e.lookUp, "required": required,
		"fail":          func(message string) (string, error) { return "", errors.New(message) },
		"getHostByName": func(string) string { return "" },
	})
	maps.Copy(e.functions, e.deterministicFuncs())
	maps.Copy(e.functions, e.boundedFuncs())
	maps.Copy(e.functions, fastFuncs(e.functions))
	return e
}

func (e *Executor) run(set *templateSet, scopes map[string]common.Values, in surroundings) (files []renderedFile, err error) {
	e.execution = execution{set: set, scope: set.root, surroundings: in, depths: map[string]int{}}
	e.random.reset(in.seed)
	defer func() {
		// As in Helm: text/template lets some of reflect's panics through.
		if r := recover(); r != nil {
			err = templateError(e.file, fmt.Errorf("%v", r))
		}
		e.execution = execution{}
	}()
	room := maxOutputBytes
	for _, file := range set.files {
		dot := scopes[file.chart]
		dot["Template"] = common.Values{"Name": file.name, "BasePath": path.Join(file.chart, "templates")}
		e.file = file.name
		output, err := e.execute(set.root.Lookup(file.name), dot, room)
		if err != nil {
			if failure, ok := errors.AsType[*render.TemplateError](e.cause); ok {
				failure.Reads = e.reads.list()
			}
			return nil, e.cause
		}
		room -= len(output)
		files = append(files, renderedFile{belowRoot(file.name), withoutNoValue(output)})
	}
	return files, nil
}

func withoutNoValue(output string) string { return strings.ReplaceAll(output, "<no value>", "") }

func (e *Executor) execute(t *template.Template, dot any, room int) (string, error) {
	output := cappedBuilder{room: room}
	if err := t.Execute(&output, dot); err != nil {
		return "", e.abort(t, err)
	}
	return output.text.String(), nil
}

// abort records the first error as the cause. Templates cannot catch errors, so that error ends the rendering.
func (e *Executor) abort(t *template.Template, err error) error {
	if limit, ok := errors.AsType[*render.LimitError](err); ok && e.cause == nil {
		e.cause = limit
	} else if e.cause == nil {
		e.cause, e.reads = templateError(e.file, err), newReads(e.scope)
	}
	if e.reads == nil {
		return errUnwinding
	}
	if unserved, ok := errors.AsType[*unservedError](err); ok {
		e.cause, e.reads.names["APIVersions"] = &render.TemplateError{Template: templateError(e.file, err).Template, Message: unserved.Error()}, true
		return errUnwinding
	}
	e.reads.failure(t, err, e.set.sources)
	return errUnwinding
}

func (e *Executor) include(name string, dot any) (string, error) {
	included := e.scope.Lookup(name)
	if included == nil {
		return "", fmt.Errorf("no template is named %q", name)
	}
	if e.depths[name] > maxIncludeDepth {
		return "", fmt.Errorf("%q includes itself more than %d times", name, maxIncludeDepth)
	}
	e.depths[name]++
	output, err := e.execute(included, dot, maxOutputBytes)
	e.depths[name]--
	return output, err
}

func (e *Executor) tpl(source string, dot any) (string, error) {
	if !strings.Contains(source, "{{") && strings.TrimSpace(source) != "" {
		return withoutNoValue(source), nil
	}
	if e.tplDepth >= maxTplDepth {
		return "", &render.LimitError{Limit: "depth", Message: fmt.Sprintf("tpl was nested more than %d deep", maxTplDepth)}
	}
	outer := e.scope
	extended, parsed, err := e.parseText(source)
	if err != nil {
		return "", err
	}
	e.scope, e.tplDepth = extended, e.tplDepth+1
	output, err := e.execute(parsed, dot, maxOutputBytes)
	e.scope, e.tplDepth = outer, e.tplDepth-1
	return withoutNoValue(output), err
}

// parseText parses the argument of a tpl call. It also returns the templates that the text can include.
func (e *Executor) parseText(source string) (scope, parsed *template.Template, err error) {
	// Templates that the text defines must not outlast the call, which requires a clone of the scope.
	// Cloning is slow, so it is skipped when the text defines none.
	if e.scope == e.set.root && !strings.Contains(source, "define") && !strings.Contains(source, "block") {
		parsed, err = e.set.parseText(source)
		return e.scope, parsed, err
	}
	if scope, err = e.scope.Clone(); err == nil {
		parsed, err = scope.Option("missingkey=zero").New(scope.Name()).Parse(source)
	}
	return scope, parsed, err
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
