package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/engine/blockyaml"
	"github.com/headroom-k8s/headroom/internal/text"
)

// Flux passes every chart's output through kustomize. Without patches that changes little, so this file
// makes those changes itself, and runs kustomize only for a release that has post-renderers.

// originAnnotation carries a document's place in the list through kustomize.
const originAnnotation = "headroom.cozystack.io/document"

var mayHaveOldBoolean = regexp.MustCompile(`(?i)\b(y|n|yes|no|on|off)\b`)

// quoteOldBooleans quotes the words that are booleans to Kubernetes' YAML 1.1 and text to kustomize's 1.2.
func quoteOldBooleans(source string) string {
	var root yaml.Node
	if !mayHaveOldBoolean.MatchString(source) || yaml.Unmarshal([]byte(source), &root) != nil || !quoteBelow(&root) {
		return source
	}
	quoted, err := yaml.Marshal(&root)
	if err != nil {
		return source
	}
	return string(quoted)
}

func quoteBelow(node *yaml.Node) (changed bool) {
	if node.Kind == yaml.ScalarNode && node.Style == 0 && blockyaml.IsOldBoolean(node.Value) {
		node.Style, changed = yaml.DoubleQuotedStyle, true
	}
	for _, child := range node.Content {
		changed = quoteBelow(child) || changed
	}
	return changed
}

func (d document) isHook() bool { return d.text("metadata", "annotations", "helm.sh/hook") != "" }

// metadata returns the document's metadata, or one of its maps, which it makes if need be.
func (d document) metadata(below ...string) map[string]any {
	object := d.fields
	for _, key := range append([]string{"metadata"}, below...) {
		child, ok := object[key].(map[string]any)
		if !ok {
			child = map[string]any{}
			object[key] = child
		}
		object = child
	}
	return object
}

// postRender does to a chart's documents what Flux's post-renderers do.
func postRender(documents []document, j *Job) ([]document, error) {
	strategy := cmp.Or(j.Flux.PostRenderStrategy, helmv2.PostRenderStrategyCombined)
	if j.Flux.PostRenderStrategy == "" && j.Helm == render.Helm3 {
		strategy = helmv2.PostRenderStrategyNoHooks
	}
	uses := map[identity]int{}
	for i, d := range documents {
		if prefix := d.text("metadata", "generateName"); d.isHook() && prefix != "" && d.text("metadata", "name") == "" {
			// Imitate generateName, for which the API server adds five characters to a prefix of at most 58.
			d.metadata()["name"] = fmt.Sprintf("%.58s%05d", prefix, i)
		}
		uses[d.identity()]++
	}
	var together, apart []document
	for _, d := range documents {
		// Helm 3 lets a hook share its name with another object, so such a hook skips the duplicate check.
		if d.isHook() && (strategy == helmv2.PostRenderStrategyNoHooks || uses[d.identity()] > 1) {
			apart = append(apart, d)
		} else {
			together = append(together, d)
		}
	}
	if err := checkIdentities(together); err != nil {
		return nil, err
	}
	for _, renderer := range j.Flux.PostRenderers {
		var err error
		if together, err = kustomize(together, renderer.Kustomize); err != nil {
			return nil, &render.TemplateError{Template: "spec.postRenderers", Message: "a post-renderer fails: " + text.Truncate(err.Error(), maxErrorBytes)}
		}
	}
	addCommonMetadata(together, j.Flux.CommonMetadata)
	return append(together, apart...), nil
}

type identity struct{ apiVersion, kind, namespace, name string }

func (d document) identity() identity {
	return identity{d.text("apiVersion"), d.text("kind"), d.text("metadata", "namespace"), d.text("metadata", "name")}
}

func checkIdentities(documents []document) error {
	first := map[identity]string{}
	for _, d := range documents {
		id := d.identity()
		if id.name == "" {
			return &render.TemplateError{Template: d.template, Message: "it makes a " + id.kind + " without metadata.name"}
		}
		if other, seen := first[id]; seen {
			return &render.TemplateError{Template: d.template, Message: fmt.Sprintf("it makes %s %s twice, first in %s", id.kind, id.name, other)}
		}
		first[id] = d.template
	}
	return nil
}

func addCommonMetadata(documents []document, common *helmv2.CommonMetadata) {
	if common == nil {
		return
	}
	for _, d := range documents {
		for key, value := range common.Labels {
			d.metadata("labels")[key] = value
		}
		for key, value := range common.Annotations {
			d.metadata("annotations")[key] = value
		}
	}
}

// kustomize runs in memory, with no plugins and no resource but the documents, so a patch can read nothing else.
func kustomize(documents []document, renderer *helmv2.Kustomize) ([]document, error) {
	if renderer == nil || len(documents) == 0 {
		return documents, nil
	}
	files, err := kustomizationOf(documents, renderer)
	if err != nil {
		return nil, err
	}
	built, err := krusty.MakeKustomizer(&krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}).Run(files, ".")
	if err != nil {
		return nil, err
	}
	var patched []document
	for _, resource := range built.Resources() {
		d := document{template: "spec.postRenderers"}
		if i, err := strconv.Atoi(resource.GetAnnotations()[originAnnotation]); err == nil && i >= 0 && i < len(documents) {
			d = documents[i]
		}
		data, err := resource.MarshalJSON()
		if err != nil {
			return nil, err
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		d.fields = nil
		if err := decoder.Decode(&d.fields); err != nil {
			return nil, err
		}
		d.quoteMetadata()
		if delete(d.metadata("annotations"), originAnnotation); len(d.metadata("annotations")) == 0 {
			delete(d.metadata(), "annotations")
		}
		patched = append(patched, d)
	}
	return patched, nil
}

func kustomizationOf(documents []document, renderer *helmv2.Kustomize) (filesys.FileSystem, error) {
	var resources []byte
	for i, d := range documents {
		d.metadata("annotations")[originAnnotation] = strconv.Itoa(i)
		data, err := json.Marshal(d.fields)
		if err != nil {
			return nil, err
		}
		resources = fmt.Appendf(resources, "---\n%s\n", data)
	}
	// Flux's patches and images have the same JSON as kustomize's, but lack the fields that could name a file.
	kustomization, err := json.Marshal(struct {
		Resources []string `json:"resources"`
		*helmv2.Kustomize
	}{[]string{"chart.yaml"}, renderer})
	files := filesys.MakeFsInMemory()
	return files, errors.Join(err, files.WriteFile("chart.yaml", resources), files.WriteFile("kustomization.yaml", kustomization))
}
