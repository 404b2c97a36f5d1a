package snapshot

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// A vocabulary is the text that is known to be harmless, because it is public or the snapshot shows it anyway.
type vocabulary struct {
	// words may appear in keys and messages. They are in lower case.
	words set
	// texts may be whole values: names, members of enums, and what charts and rules compare values with.
	texts set
	// defaults are the pairs of a key and its default, or a member of its enum, in some chart or schema.
	defaults map[[2]string]bool
	// numericKeys are those that an API type, a chart or a schema declares to hold a number.
	numericKeys set
}

// messageWords are those of common error messages that the Kubernetes API's documentation lacks.
//
//go:embed words.txt
var messageWords string

var builtInVocabulary = sync.OnceValue(func() *vocabulary {
	v := &vocabulary{words: set{}, texts: set{}, defaults: map[[2]string]bool{}, numericKeys: set{}}
	seen := map[reflect.Type]bool{}
	for _, t := range slices.AppendSeq(slices.Collect(maps.Values(customTypes)), maps.Values(scheme.Scheme.AllKnownTypes())) {
		v.learnType(t, seen)
	}
	for _, source := range footprint.BuiltInRuleSources() {
		v.learnCode(source)
	}
	v.learnWords(messageWords)
	v.learnWords(reason.Markdown())
	maps.Copy(v.texts, setOf("true false ClusterIP NodePort LoadBalancer None TCP UDP ReadWriteOnce ReadWriteMany ReadOnlyMany ReadWriteOncePod "+
		"Block Filesystem Always IfNotPresent Never OnFailure Recreate RollingUpdate"))
	return v
})

// newVocabulary adds what a cluster's names, definitions and rules show to the built-in vocabulary.
func newVocabulary(apis []string, objects []*manifest.Object) *vocabulary {
	base := builtInVocabulary()
	v := &vocabulary{words: maps.Clone(base.words), texts: maps.Clone(base.texts), defaults: maps.Clone(base.defaults), numericKeys: maps.Clone(base.numericKeys)}
	for _, api := range apis {
		v.learnName(api)
		for part := range strings.SplitSeq(api, "/") {
			v.texts[part] = true
		}
	}
	for _, object := range objects {
		v.learnObject(object)
	}
	return v
}

func (v *vocabulary) learnObject(object *manifest.Object) {
	if object.Kind == "Event" {
		return
	}
	for _, name := range []string{object.APIVersion, object.Kind, object.Meta.Namespace, object.Meta.Name} {
		v.learnName(name)
	}
	// Charts name an object after a value, behind a prefix: disk "system" is DataVolume vm-disk-system.
	for rest, found := object.Meta.Name, len(object.Meta.OwnerReferences) == 0; found; _, rest, found = strings.Cut(rest, "-") {
		v.texts[rest] = true
	}
	if !isConfiguration(object.GroupKind()) {
		return
	}
	spec, _ := decode(object.Field("spec"))
	v.learnSchema(spec)
	visit("", spec, func(key string, value any) {
		code, _ := value.(string)
		if key != "openAPISchema" {
			v.learnCode(key + " " + code)
		}
	})
	for key, code := range object.Meta.Annotations {
		if settingAnnotations[key] {
			v.learnCode(code)
		}
	}
	if object.GroupKind() == cluster.DefinitionKind {
		if definition, err := manifest.Shared[application.Definition](object); err == nil {
			schema, _ := decode([]byte(definition.Spec.Application.OpenAPISchema))
			v.learnSchema(schema)
		}
	}
}

func (v *vocabulary) learnName(name string) {
	if !v.texts[name] {
		v.texts[name] = true
		v.learnWords(name)
	}
}

func (v *vocabulary) learnWords(text string) {
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		v.words[strings.ToLower(word)] = true
		for _, part := range camelCaseParts(word) {
			v.words[strings.ToLower(part)] = true
		}
	}
}

var (
	quotedName     = regexp.MustCompile(`["']([\w./-]+)["']`)
	templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
)

// learnCode adds the identifiers and the string literals of an expression or a template.
func (v *vocabulary) learnCode(code string) {
	v.learnWords(code)
	for _, match := range quotedName.FindAllStringSubmatch(code, -1) {
		v.texts[match[1]] = true
	}
}

func (v *vocabulary) learnSchema(schema fields) {
	visit("", schema, func(key string, value any) {
		v.learnWords(key)
		switch value := value.(type) {
		case string:
			if key == "enum" || key == "const" {
				v.learnName(value)
			}
		case fields:
			v.learnDefaults(key, items{value["default"], value["enum"]})
			if value["type"] == "integer" || value["type"] == "number" {
				v.numericKeys[key] = true
			}
		}
	})
}

func (v *vocabulary) learnDefaults(key string, defaults any) {
	visit(key, defaults, func(key string, value any) {
		v.learnWords(key)
		switch value := value.(type) {
		case string:
			v.defaults[[2]string{key, value}] = true
		case json.Number:
			v.defaults[[2]string{key, value.String()}], v.numericKeys[key] = true, true
		}
	})
}

// learnArchive adds what a saved chart shows. One that Helm cannot load adds nothing, and cannot be rendered either.
func (v *vocabulary) learnArchive(object *manifest.Object) {
	if saved, err := manifest.Decode[chartArchive](object); err == nil {
		if chart, err := loader.LoadArchive(bytes.NewReader(saved.Archive)); err == nil {
			v.learnChart(chart)
		}
	}
}

func (v *vocabulary) learnChart(chart *helmchart.Chart) {
	v.learnName(chart.Name())
	for _, file := range chart.Raw {
		if file.Name == "values.yaml" {
			defaults, _ := decodeYAML(file.Data)
			v.learnDefaults("", defaults)
		}
	}
	schema, _ := decode(chart.Schema)
	v.learnSchema(schema)
	for _, template := range chart.Templates {
		v.learnWords(template.Name)
		for _, action := range templateAction.FindAll(template.Data, -1) {
			v.learnCode(string(action))
		}
	}
	for _, dependency := range chart.Dependencies() {
		v.learnChart(dependency)
	}
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// camelCaseParts splits before each capital that follows or precedes a small letter: "podCIDRRange" has three parts.
func camelCaseParts(word string) []string {
	var parts []string
	start := 0
	for i := 1; i < len(word); i++ {
		isLower := func(at int) bool { return at < len(word) && 'a' <= word[at] && word[at] <= 'z' }
		if 'A' <= word[i] && word[i] <= 'Z' && (isLower(i-1) || isLower(i+1)) {
			parts, start = append(parts, word[start:i]), i
		}
	}
	return append(parts, word[start:])
}
