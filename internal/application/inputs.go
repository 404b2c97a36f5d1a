package application

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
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
	// earlier are the previous inputs, which these override when preserveValues is set.
	earlier *Inputs
	// Missing names the valuesFrom sources without a targetPath that could not be read, as "Secret name".
	Missing []string
	// Partial is set if a missing source is not the platform's Secret, which is assumed not to affect sizes.
	Partial bool
	// Awaited has a clause for each source that is known to be absent, and that Flux will wait for.
	Awaited []string
}

type layer struct {
	ref  helmv2.ValuesReference
	text string
	tree *values.Tree
	// unread is set if the value for a targetPath could not be read. text is then a placeholder.
	unread bool
}

func (l layer) name() string { return l.ref.Kind + " " + l.ref.Name }

// Inputs reads the release's valuesFrom.
func (r *Release) Inputs(ctx context.Context, reader cluster.Reader) *Inputs {
	inputs := &Inputs{own: r.Values}
	for _, ref := range r.Stored.Spec.ValuesFrom {
		found, absence := readLayer(ctx, reader, r.Namespace, ref)
		if found != nil {
			inputs.layers = append(inputs.layers, *found)
			continue
		}
		missing := layer{ref: ref, unread: true}
		if absence != "" && ref.Optional {
			continue
		}
		if absence != "" && !isPlatform(ref) {
			inputs.Awaited = append(inputs.Awaited, missing.name()+" "+absence)
		}
		if ref.TargetPath != "" {
			missing.text = madeUp(missing.name() + "/" + ref.GetValuesKey())
			inputs.layers = append(inputs.layers, missing)
		} else {
			inputs.Missing, inputs.Partial = append(inputs.Missing, missing.name()), inputs.Partial || !isPlatform(ref)
		}
	}
	return inputs
}

// OwnInputs returns the release's inline values, without its valuesFrom.
func (r *Release) OwnInputs() *Inputs { return &Inputs{own: r.Values} }

// Over returns a copy of the inputs that falls back to earlier for values that it does not set.
func (in Inputs) Over(earlier *Inputs) *Inputs {
	in.earlier, in.Partial = earlier, in.Partial || earlier.Partial
	in.Missing = slices.Compact(slices.Concat(in.Missing, earlier.Missing))
	return &in
}

// allLayers returns the layers of the earlier inputs, followed by those of in.
func (in *Inputs) allLayers() []layer {
	if in.earlier == nil {
		return in.layers
	}
	return slices.Concat(in.earlier.layers, in.layers)
}

func isPlatform(ref helmv2.ValuesReference) bool {
	return ref.Kind == cluster.SecretKind.Kind && ref.Name == PlatformSecret
}

// A valuesHolder is a Secret or ConfigMap. It caches its parsed keys, because every order reads the platform's values.
type valuesHolder[Data string | []byte] struct {
	Data       map[string]Data   `json:"data"`
	StringData map[string]string `json:"stringData"`
	layers     sync.Map
}

// readLayer reads one valuesFrom source, or returns nil. If the object or its key is known not to exist,
// absence says which.
func readLayer(ctx context.Context, reader cluster.Reader, namespace string, ref helmv2.ValuesReference) (found *layer, absence string) {
	if ref.Kind != cluster.SecretKind.Kind && ref.Kind != cluster.ConfigMapKind.Kind {
		return nil, ""
	}
	switch object, err := reader.Get(ctx, schema.GroupKind{Kind: ref.Kind}, namespace, ref.Name); {
	case err != nil:
		return nil, ""
	case object == nil:
		return nil, "does not exist"
	case ref.Kind == cluster.SecretKind.Kind:
		return layerOf[[]byte](object, ref)
	default:
		return layerOf[string](object, ref)
	}
}

func layerOf[Data string | []byte](object *manifest.Object, ref helmv2.ValuesReference) (found *layer, absence string) {
	holder, err := manifest.Shared[valuesHolder[Data]](object)
	if err != nil {
		return nil, ""
	}
	key := ref.GetValuesKey()
	if cached, ok := holder.layers.Load(key); ok && ref.TargetPath == "" {
		return &layer{ref: ref, tree: cached.(*values.Tree)}, ""
	}
	text, ok := holder.StringData[key]
	if data, inData := holder.Data[key]; !ok {
		text, ok = string(data), inData
	}
	if !ok {
		return nil, "has no key " + key
	}
	if strings.HasPrefix(text, encrypted) {
		return nil, ""
	}
	if ref.TargetPath != "" {
		return &layer{ref: ref, text: text}, ""
	}
	tree, err := values.ParseYAML([]byte(text))
	if err != nil {
		return nil, ""
	}
	holder.layers.Store(key, tree)
	return &layer{ref: ref, tree: tree}, ""
}

// Digest identifies the merged values without merging them.
func (in *Inputs) Digest() values.Digest {
	own := in.own.Digest()
	all := own[:]
	if in.earlier != nil {
		all = fmt.Appendf(all, "%x", in.earlier.Digest())
	}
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

// Merged returns the values that Helm receives: each source in order, overridden by the release's inline values.
func (in *Inputs) Merged() (*values.Tree, error) {
	merged, err := in.merged()
	if err != nil || in.earlier == nil {
		return merged, err
	}
	earlier, err := in.earlier.merged()
	return merged.Over(earlier), err
}

// merged reimplements chartutil.ChartValuesFromReferences, which needs a client and stops at a missing
// source. That function sets a targetPath in maps and lists that it shares with the inline values, so
// below the top level a targetPath overrides them. This code shares maps in the same way to match it.
func (in *Inputs) merged() (*values.Tree, error) {
	if !slices.ContainsFunc(in.layers, func(l layer) bool { return l.tree == nil }) {
		var merged *values.Tree
		for _, layer := range in.layers {
			merged = layer.tree.Over(merged)
		}
		return in.own.Over(merged), nil
	}
	return in.own.Edit(func(own map[string]any) error {
		merged := map[string]any{}
		for _, layer := range in.layers {
			if layer.tree != nil {
				merged = chartutil.MergeMaps(merged, layer.tree.Copy())
				continue
			}
			merged = chartutil.MergeMaps(merged, own)
			if err := layer.setAtTargetPath(merged); err != nil {
				return fmt.Errorf("%s %w", layer.name(), err)
			}
		}
		maps.Copy(own, chartutil.MergeMaps(merged, own))
		return nil
	})
}

// integers lists where a targetPath puts a whole number, which Flux reads as an integer and not a float.
func (in *Inputs) integers() (paths []values.Path) {
	for _, layer := range in.layers {
		if layer.tree != nil {
			continue
		}
		// A value that cannot be set is reported by Merged.
		alone, _ := (*values.Tree)(nil).Edit(layer.setAtTargetPath)
		for _, leaf := range alone.Leaves() {
			if _, whole := leaf.Int(); whole || layer.unread {
				paths = append(paths, leaf.Path)
			}
		}
	}
	return paths
}

// setAtTargetPath sets the layer's value in merged. It drops Flux's error, which may quote a Secret's value.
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
