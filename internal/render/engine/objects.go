package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/engine/blockyaml"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// document is a rendered object as YAML decodes it, before it leaves the worker as JSON.
type document struct {
	template string
	fields   map[string]any
	repeated []values.Path
}

// collect turns rendered files into objects, in the order of their names and then of their text.
func (r *Result) collect(files []renderedFile, j *Job, definitions []definition) error {
	slices.SortFunc(files, func(a, b renderedFile) int { return strings.Compare(a.name, b.name) })
	var documents []document
	kustomized := j.Flux != nil && !j.Flux.SkipKustomize
	for _, file := range files {
		if strings.HasSuffix(file.name, "NOTES.txt") {
			if j.Notes && file.name == "templates/NOTES.txt" {
				r.Notes = file.text
			}
			continue
		}
		var err error
		if documents, err = appendDocuments(documents, file, kustomized); err != nil {
			return err
		}
	}
	if kustomized {
		var err error
		if documents, err = postRender(documents, j); err != nil {
			return err
		}
	}
	for _, d := range definitions {
		r.CRDs = append(r.CRDs, d.encode(documents))
	}
	r.Omitted = omittedOf(documents)
	dropContents(documents, j.Namespace)
	room := maxOutputBytes
	for _, d := range documents {
		data, err := json.Marshal(d.fields)
		if err != nil {
			return notAManifest(d.template, err)
		}
		if room -= len(data); room < 0 {
			return tooMuchOutput()
		}
		r.Objects = append(r.Objects, Object{Template: d.template, JSON: data})
	}
	return nil
}

func notAManifest(template string, err error) error {
	return &render.TemplateError{Template: template, Message: "its output is not a valid manifest: " + text.Truncate(err.Error(), maxErrorBytes)}
}

func appendDocuments(documents []document, file renderedFile, kustomized bool) ([]document, error) {
	for _, source := range splitDocuments(file.text) {
		first := len(documents)
		value, mayRepeat, err := decode(source, kustomized)
		if err == nil {
			documents, err = appendObjects(documents, file.name, value)
		}
		if mayRepeat && len(documents) > first {
			documents[first].repeated = repeatedKeys(source)
		}
		if err != nil {
			return nil, notAManifest(file.name, err)
		}
		if len(documents) > maxObjects {
			return nil, &render.LimitError{Limit: "output", Message: fmt.Sprintf("the chart rendered more than %d objects", maxObjects)}
		}
	}
	return documents, nil
}

func decode(source string, kustomized bool) (value any, mayRepeat bool, err error) {
	if !kustomized {
		return blockyaml.Decode(source)
	}
	if value, ok := blockyaml.Try(source); ok {
		return value, false, nil
	}
	return blockyaml.Decode(quoteOldBooleans(source))
}

// splitDocuments cuts where Helm does: at every line that starts with ---, whatever follows it.
func splitDocuments(output string) []string {
	output = strings.TrimPrefix(strings.TrimLeftFunc(output, unicode.IsSpace), "---")
	var sources []string
	for output != "" {
		source := output
		if end := strings.Index(output, "\n---"); end >= 0 {
			source, output = output[:end+1], output[end+len("\n---"):]
		} else {
			output = ""
		}
		if source = strings.TrimLeftFunc(source, unicode.IsSpace); source != "" {
			sources = append(sources, source)
		}
	}
	return sources
}

func appendObjects(documents []document, template string, value any) ([]document, error) {
	fields, isObject := value.(map[string]any)
	if value == nil || (isObject && len(fields) == 0) {
		return documents, nil
	}
	if !isObject {
		return nil, errors.New("a document is not an object")
	}
	d := document{template: template, fields: fields}
	if items, has := fields["items"]; has && strings.HasSuffix(d.text("kind"), "List") {
		list, _ := items.([]any)
		for _, item := range list {
			var err error
			if documents, err = appendObjects(documents, template, item); err != nil {
				return nil, err
			}
		}
		return documents, nil
	}
	d.quoteMetadata()
	if d.isUnknownHook() {
		return documents, nil
	}
	if d.text("apiVersion") == "" || d.text("kind") == "" {
		return nil, errors.New("a document has no apiVersion or no kind")
	}
	return append(documents, d), nil
}

func (d document) at(path ...string) any {
	var value any = d.fields
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func (d document) text(path ...string) string {
	s, _ := d.at(path...).(string)
	return s
}

// quoteMetadata reads an unquoted number or boolean as the text that it was meant to be. Helm
// installs such labels and annotations, so they must not count as a failure.
func (d document) quoteMetadata() {
	quote := func(object map[string]any, key string) {
		switch value := object[key].(type) {
		case bool, json.Number:
			object[key] = fmt.Sprint(value)
		}
	}
	metadata, _ := d.at("metadata").(map[string]any)
	quote(metadata, "name")
	quote(metadata, "namespace")
	for _, field := range []string{"labels", "annotations"} {
		entries, _ := metadata[field].(map[string]any)
		for key := range entries {
			quote(entries, key)
		}
	}
}

var hookEvents = []string{
	"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete",
	"pre-rollback", "post-rollback", "test", "test-success",
}

// isUnknownHook reports whether the document is a hook that Helm skips, such as Helm 2's crd-install.
func (d document) isUnknownHook() bool {
	events, isHook := d.at("metadata", "annotations", "helm.sh/hook").(string)
	return isHook && slices.ContainsFunc(strings.Split(events, ","), func(event string) bool {
		return !slices.Contains(hookEvents, strings.ToLower(strings.TrimSpace(event)))
	})
}

func omittedOf(documents []document) (all []render.Omitted) {
	for _, d := range documents {
		omitted := render.Omitted{Template: d.template, Kind: d.text("kind"), Name: d.text("metadata", "name"), Repeated: d.repeated}
		if d.holdsData() {
			omitted.Contents = render.ContentsOf(d.fields)
		}
		if omitted.Contents != nil || omitted.Repeated != nil {
			all = append(all, omitted)
		}
	}
	return all
}

func (d document) holdsData() bool {
	kind := d.text("kind")
	return (kind == "Secret" || kind == "ConfigMap") && d.text("apiVersion") == "v1"
}

// dropContents empties the Secrets and ConfigMaps that no HelmRelease beside them takes values from.
func dropContents(documents []document, namespace string) {
	type reference struct{ kind, namespace, name string }
	namespaceOf := func(d document) string { return cmp.Or(d.text("metadata", "namespace"), namespace) }
	needed := map[reference]bool{}
	for _, d := range documents {
		if d.text("kind") == "HelmRelease" && strings.HasPrefix(d.text("apiVersion"), "helm.toolkit.fluxcd.io/") {
			sources, _ := d.at("spec", "valuesFrom").([]any)
			for _, source := range sources {
				fields, _ := source.(map[string]any)
				entry := document{fields: fields}
				needed[reference{entry.text("kind"), namespaceOf(d), entry.text("name")}] = true
			}
		}
	}
	for _, d := range documents {
		if !d.holdsData() || needed[reference{d.text("kind"), namespaceOf(d), d.text("metadata", "name")}] {
			continue
		}
		for field := range d.fields {
			if field != "apiVersion" && field != "kind" && field != "metadata" && field != "type" {
				delete(d.fields, field)
			}
		}
	}
}
