package application

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/chartutil"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Inputs are a release's own values and those that it takes from Secrets and ConfigMaps.
type Inputs struct {
	own    *values.Tree
	layers []layer
	// Missing names the sources that could not be had, as "Secret name".
	Missing []string
	// Partial is set when a missing source could change what the chart makes. The platform's values
	// and single values at a targetPath, which are passwords in practice, are taken not to.
	Partial bool
}

type layer struct {
	ref  helmv2.ValuesReference
	text string
	tree *values.Tree
}

// Inputs reads the release's valuesFrom.
func (r *Release) Inputs(ctx context.Context, reader cluster.Reader) *Inputs {
	inputs := &Inputs{own: r.Values}
	for _, ref := range r.Stored.Spec.ValuesFrom {
		found, absent := readLayer(ctx, reader, r.Namespace, ref)
		switch {
		case found != nil:
			inputs.layers = append(inputs.layers, *found)
		case !absent || !ref.Optional:
			inputs.Missing = append(inputs.Missing, ref.Kind+" "+ref.Name)
			inputs.Partial = inputs.Partial || (ref.TargetPath == "" && !isPlatform(ref))
		}
	}
	return inputs
}

func isPlatform(ref helmv2.ValuesReference) bool {
	return ref.Kind == cluster.SecretKind.Kind && ref.Name == PlatformSecret
}

// A valuesHolder keeps the parsed forms of its keys, as the platform's are read for every order.
type valuesHolder[Data string | []byte] struct {
	Data       map[string]Data   `json:"data"`
	StringData map[string]string `json:"stringData"`
	layers     sync.Map
}

func readLayer(ctx context.Context, reader cluster.Reader, namespace string, ref helmv2.ValuesReference) (found *layer, absent bool) {
	if ref.Kind != cluster.SecretKind.Kind && ref.Kind != cluster.ConfigMapKind.Kind {
		return nil, false
	}
	object, err := reader.Get(ctx, schema.GroupKind{Kind: ref.Kind}, namespace, ref.Name)
	if err != nil || object == nil {
		return nil, err == nil
	}
	if ref.Kind == cluster.SecretKind.Kind {
		return layerOf[[]byte](object, ref)
	}
	return layerOf[string](object, ref)
}

func layerOf[Data string | []byte](object *manifest.Object, ref helmv2.ValuesReference) (found *layer, absent bool) {
	holder, err := manifest.Shared[valuesHolder[Data]](object)
	if err != nil {
		return nil, false
	}
	key := ref.GetValuesKey()
	if cached, ok := holder.layers.Load(key); ok && ref.TargetPath == "" {
		return &layer{ref: ref, tree: cached.(*values.Tree)}, false
	}
	text, ok := holder.StringData[key]
	if data, inData := holder.Data[key]; !ok {
		text, ok = string(data), inData
	}
	if !ok {
		return nil, true
	}
	if ref.TargetPath != "" {
		return &layer{ref: ref, text: text}, false
	}
	tree, err := values.ParseYAML([]byte(text))
	if err != nil {
		return nil, false
	}
	holder.layers.Store(key, tree)
	return &layer{ref: ref, tree: tree}, false
}

// Digest identifies the merged values without merging them.
func (in *Inputs) Digest() values.Digest {
	own := in.own.Digest()
	all := own[:]
	for _, layer := range in.layers {
		if layer.tree == nil {
			all = fmt.Appendf(all, "%q%q%t", layer.ref.TargetPath, layer.text, layer.ref.Literal)
			continue
		}
		digest := layer.tree.Digest()
		all = append(all, digest[:]...)
	}
	return sha256.Sum256(all)
}

// Merged is what helm-controller hands to Helm: each source in turn, then the release's own values.
// It follows chartutil.ChartValuesFromReferences, which needs a client and stops at a missing source.
func (in *Inputs) Merged() (*values.Tree, error) {
	var merged *values.Tree
	for _, layer := range in.layers {
		if layer.tree != nil {
			merged = layer.tree.Over(merged)
			continue
		}
		var err error
		if merged, err = in.own.Over(merged).Edit(layer.setAtTargetPath); err != nil {
			return nil, fmt.Errorf("%s %s %w", layer.ref.Kind, layer.ref.Name, err)
		}
	}
	return in.own.Over(merged), nil
}

// setAtTargetPath hides Flux's error, which may quote a Secret's value.
func (l layer) setAtTargetPath(merged map[string]any) error {
	replace := chartutil.ReplacePathValue
	if l.ref.Literal {
		replace = chartutil.ReplacePathLiteralValue
	}
	if replace(merged, l.ref.TargetPath, l.text) != nil {
		return errors.New("cannot be set at its targetPath")
	}
	return nil
}

// Platform is the platform's values, or nil.
func (in *Inputs) Platform() *values.Tree {
	for _, layer := range in.layers {
		if isPlatform(layer.ref) && layer.tree != nil {
			return layer.tree
		}
	}
	return nil
}
