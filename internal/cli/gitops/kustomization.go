package gitops

import (
	"fmt"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

var kustomizationKind = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}

// A kustomization is Flux's kind of that name. Its patches, images and names are read by Flux's library.
type kustomization struct {
	Spec struct {
		Path            string    `json:"path"`
		SourceRef       sourceRef `json:"sourceRef"`
		TargetNamespace string    `json:"targetNamespace"`
		Prune           bool      `json:"prune"`
		DependsOn       []struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"dependsOn"`
		Suspend                 bool      `json:"suspend"`
		Force                   bool      `json:"force"`
		KubeConfig              *struct{} `json:"kubeConfig"`
		Components              []string  `json:"components"`
		IgnoreMissingComponents bool      `json:"ignoreMissingComponents"`
		BuildMetadata           []string  `json:"buildMetadata"`
		Patches                 []scalar  `json:"patches"`
		CommonMetadata          struct {
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"commonMetadata"`
		PostBuild *struct {
			SubstituteStrategy string                              `json:"substituteStrategy"`
			Substitute         map[string]scalar                   `json:"substitute"`
			SubstituteFrom     []fluxkustomize.SubstituteReference `json:"substituteFrom"`
		} `json:"postBuild"`
	} `json:"spec"`

	object *manifest.Object
	// parent is the Kustomization that applies this one, if one does.
	parent *kustomization
}

func (k *kustomization) depth() int {
	if k == nil {
		return 0
	}
	return 1 + k.parent.depth()
}

func (k *kustomization) dependencies() (keys []objectKey) {
	for _, ref := range k.Spec.DependsOn {
		keys = append(keys, objectKey{kustomizationKind, sourceRef{Namespace: ref.Namespace}.in(k.object.Meta.Namespace).Namespace, ref.Name})
	}
	return keys
}

func (k *kustomization) source() sourceRef { return k.Spec.SourceRef.in(k.object.Meta.Namespace) }

func decodeKustomization(object *manifest.Object, parent *kustomization) (*kustomization, error) {
	k, err := manifest.DecodeAt[kustomization](object)
	if err != nil {
		return nil, err
	}
	if k.Spec.SourceRef.Name == "" {
		return nil, object.Fault("spec.sourceRef", object.String()+" has no spec.sourceRef.name")
	}
	if target := k.Spec.TargetNamespace; target != "" && !hasVariable(target) && len(validation.IsDNS1123Label(target)) > 0 {
		return nil, object.Fault("spec.targetNamespace", fmt.Sprintf("%q is not the name of a namespace", target))
	}
	k.object, k.parent = object, parent
	return k, nil
}
