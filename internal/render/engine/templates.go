package engine

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/cache"
	"github.com/headroom-k8s/headroom/internal/text"
)

// templateSet is the parsed templates of a chart and its enabled subcharts.
type templateSet struct {
	root *template.Template
	// files are those that make output, in the order in which Helm runs them.
	files []templateFile
	// sources has the text of every file, by its full path.
	sources map[string][]byte
	// texts holds what tpl has parsed.
	texts *cache.Sized[*template.Template]
}

const tplCacheBytes = 512 << 10

type templateFile struct {
	// name and chart are full paths, which start with the root chart's name.
	name, chart string
	source      []byte
}

func parseTemplates(selected *helmchart.Chart, functions template.FuncMap) (*templateSet, error) {
	byName := map[string]templateFile{}
	eachChart(selected, func(c *helmchart.Chart) {
		library := strings.EqualFold(c.Metadata.Type, "library")
		for _, file := range c.Templates {
			if name := path.Join(c.ChartFullPath(), file.Name); !library || isPartial(name) {
				byName[name] = templateFile{name: name, chart: c.ChartFullPath(), source: file.Data}
			}
		}
	})
	// Deepest first, so that a parent's definitions replace its subcharts'.
	ordered := slices.SortedFunc(maps.Values(byName), func(a, b templateFile) int {
		return cmp.Or(strings.Count(b.name, "/")-strings.Count(a.name, "/"), strings.Compare(b.name, a.name))
	})
	set := &templateSet{root: template.New("gotpl").Option("missingkey=zero").Funcs(functions), texts: cache.New[*template.Template](tplCacheBytes)}
	set.sources = map[string][]byte{}
	for _, file := range ordered {
		set.sources[file.name] = file.source
		if _, err := set.root.New(file.name).Parse(string(file.source)); err != nil {
			return nil, templateError(file.name, err)
		}
		if !isPartial(file.name) {
			set.files = append(set.files, file)
		}
	}
	return set, nil
}

// blame attributes an error in a template's output to every name that the template reads.
func (s *templateSet) blame(selected *helmchart.Chart, err error) error {
	if failure, ok := errors.AsType[*render.TemplateError](err); ok {
		read := newReads(s.root)
		read.template(path.Join(selected.ChartFullPath(), failure.Template))
		failure.Reads = read.list()
	}
	return err
}

// parseText parses a tpl text that defines no templates.
func (s *templateSet) parseText(source string) (*template.Template, error) {
	if parsed, ok := s.texts.Get(source); ok {
		return parsed, nil
	}
	// Clone the text, so that the cache does not retain a larger string that it is a slice of.
	source = strings.Clone(source)
	parsed, err := s.root.New(s.root.Name()).Parse(source)
	// Parse registered the text under the root's name. Overwrite it, so that another rendering cannot include it.
	_, _ = s.root.New(s.root.Name()).Parse("-")
	if weight := parsedWeight * len(source); err == nil && weight < tplCacheBytes {
		s.texts.Add(source, parsed, weight)
	}
	return parsed, err
}

func isPartial(name string) bool { return strings.HasPrefix(path.Base(name), "_") }

// belowRoot drops the root chart's name from a full path.
func belowRoot(name string) string {
	if _, below, ok := strings.Cut(name, "/"); ok {
		return below
	}
	return name
}

// templateErrorText matches text/template's errors, which have no fields to read.
var templateErrorText = regexp.MustCompile(`(?s)^template: (.+?:\d+)(?::\d+)?: (?:executing ".*?" at <((?:"(?:[^"\\]|\\.)*"|.)*?)>: )?(.*)$`)

func templateError(file string, err error) *render.TemplateError {
	location, message := file, strings.TrimPrefix(err.Error(), "template: ")
	if match := templateErrorText.FindStringSubmatch(err.Error()); match != nil {
		// Text given to tpl has no file of its own.
		if strings.Contains(match[1], "/") {
			location = match[1]
		}
		message = explain(match[2], match[3])
	}
	return &render.TemplateError{Template: belowRoot(location), Message: text.Truncate(message, maxErrorBytes)}
}

// explain returns the chart author's message as it is, and adds the failing expression to Go's messages.
func explain(expression, message string) string {
	for _, function := range []string{"fail", "required"} {
		if own, ok := strings.CutPrefix(message, "error calling "+function+": "); ok {
			return own
		}
	}
	if expression == "" || strings.HasPrefix(message, "error calling ") {
		return message
	}
	return message + " at " + text.Truncate(expression, 100)
}
