package gitops

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

const (
	forceKey     = "kustomize.toolkit.fluxcd.io/force"
	applyKey     = "kustomize.toolkit.fluxcd.io/ssa"
	reconcileKey = "kustomize.toolkit.fluxcd.io/reconcile"
)

// postBuild does to kustomize's output what kustomize-controller does before it applies it.
func (b *builder) postBuild(ctx context.Context, run *kustomizeRun, built resmap.ResMap) (*Output, error) {
	var objects []*manifest.Object
	for _, res := range built.Resources() {
		object, err := run.objectOf(res)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	variables, err := b.variablesOf(ctx, run.flux, objects)
	if err != nil {
		return nil, err
	}
	output := &Output{Strays: run.strays}
	for _, written := range objects {
		object, err := substituted(written, variables)
		switch {
		case err != nil:
			return nil, err
		case isEncrypted(object.Kind) || isEncrypted(object.Meta.Name) || isEncrypted(object.Meta.Namespace):
			output.Gaps = append(output.Gaps, Gap{Kind: "Object", Cause: "its kind or name is encrypted"})
			gap := &output.Gaps[len(output.Gaps)-1]
			gap.File, gap.Line = object.Origin.Locate(nil)
		case hasVariable(object.Meta.Namespace + object.Kind + object.APIVersion):
			output.Gaps = append(output.Gaps, gapAt(object, "metadata.namespace", "its namespace or kind has an unknown variable (--substitute sets one)"))
		case strings.EqualFold(marked(object, applyKey), "Ignore") || marked(object, reconcileKey) == "disabled":
		case cluster.ClusterScoped(object.GroupKind()):
			output.Objects = append(output.Objects, object)
		default:
			output.Objects = append(output.Objects, object.InNamespace(b.options.Namespace))
		}
	}
	return output, nil
}

func marked(object *manifest.Object, key string) string {
	if value, ok := object.Meta.Annotations[key]; ok {
		return value
	}
	return object.Meta.Labels[key]
}

func substituted(written *manifest.Object, variables *variables) (*manifest.Object, error) {
	if variables == nil {
		return written, nil
	}
	data, err := variables.substitute(written)
	var object *manifest.Object
	if err == nil {
		object, err = manifest.FromJSON(data)
	}
	if err != nil {
		return nil, written.Fault("", fmt.Sprintf("%s: substituting variables: %v", written, err))
	}
	object.Origin = written.Origin
	return object, nil
}

func (r *kustomizeRun) objectOf(res *resource.Resource) (*manifest.Object, error) {
	at := &origin{run: r}
	// An object without an origin is located at its kustomization.
	at.from, _ = res.GetOrigin()
	data, err := r.finish(res)
	if err == nil {
		at.built, err = manifest.FromJSON(data)
	}
	if err != nil {
		at.built = &manifest.Object{Kind: res.GetKind(), Origin: at}
		at.built.Meta.Name = res.GetName()
		return nil, at.built.Fault("metadata", fmt.Sprintf("%s: %v", at.built, err))
	}
	at.built.Origin = at
	return at.built, nil
}

func (r *kustomizeRun) finish(res *resource.Resource) ([]byte, error) {
	if !r.keepsOrigins {
		if err := res.SetOrigin(nil); err != nil {
			return nil, err
		}
	}
	if err := dropEncryption(res); err != nil {
		return nil, err
	}
	if r.flux != nil {
		annotations := maps.Clone(r.flux.Spec.CommonMetadata.Annotations)
		if r.flux.Spec.Force {
			// On one object, this annotation means what spec.force means for all.
			annotations = map[string]string{forceKey: "enabled"}
			maps.Copy(annotations, r.flux.Spec.CommonMetadata.Annotations)
		}
		for key, value := range annotations {
			if err := res.PipeE(kyaml.SetAnnotation(key, value)); err != nil {
				return nil, err
			}
		}
		for key, value := range r.flux.Spec.CommonMetadata.Labels {
			if err := res.PipeE(kyaml.SetLabel(key, value)); err != nil {
				return nil, err
			}
		}
	}
	return res.MarshalJSON()
}

// dropEncryption removes what decrypting would remove. The encrypted values stay, as assumed inputs;
// a Secret's move to stringData, since they are not base64.
func dropEncryption(res *resource.Resource) error {
	if removed, err := res.Pipe(kyaml.Clear("sops")); err != nil || removed == nil || res.GetKind() != cluster.SecretKind.Kind {
		return err
	}
	data := res.GetDataMap()
	for key, value := range data {
		if !isEncrypted(value) {
			continue
		}
		delete(data, key)
		if err := res.PipeE(kyaml.LookupCreate(kyaml.MappingNode, "stringData"), kyaml.SetField(key, kyaml.NewStringRNode(value))); err != nil {
			return err
		}
	}
	res.SetDataMap(data)
	return nil
}
