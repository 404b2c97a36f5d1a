package footprint

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

// DeviceRequest is one DeviceClass that a ResourceClaim or its template names.
type DeviceRequest struct {
	Source Ref
	Path   values.Path
	Class  string
}

// deviceClaimSpec holds the fields that name a DeviceClass in any version of the ResourceClaim API.
type deviceClaimSpec struct {
	Devices struct {
		Requests []struct {
			namedClass
			Exactly        namedClass   `json:"exactly"`
			FirstAvailable []namedClass `json:"firstAvailable"`
		} `json:"requests"`
	} `json:"devices"`
}

type namedClass struct {
	Class string `json:"deviceClassName"`
}

// deviceRequests returns the requests of the pod's ResourceClaims and ResourceClaimTemplates. It looks
// only among the objects passed to Of.
func (in *reading) deviceRequests(pod *corev1.PodSpec) []DeviceRequest {
	var all []DeviceRequest
	for _, claim := range pod.ResourceClaims {
		kind, path := schema.GroupKind{Group: "resource.k8s.io", Kind: "ResourceClaim"}, specPath
		if claim.ResourceClaimTemplateName != nil {
			kind.Kind, path = "ResourceClaimTemplate", specPath.Child("spec")
		}
		name := *cmp.Or(claim.ResourceClaimTemplateName, claim.ResourceClaimName, new(""))
		if object := in.sibling(kind, in.source.Namespace, name); object != nil {
			all = append(all, requestsOf(object, path.Child("devices", "requests"))...)
		}
	}
	return all
}

func requestsOf(object *manifest.Object, path values.Path) []DeviceRequest {
	read, err := manifest.Decode[struct {
		Spec struct {
			deviceClaimSpec
			Template deviceClaimSpec `json:"spec"`
		} `json:"spec"`
	}](object)
	if err != nil {
		return nil
	}
	var all []DeviceRequest
	add := func(named namedClass, at values.Path) {
		if named.Class != "" {
			all = append(all, DeviceRequest{Source: refOf(object), Path: at.Child("deviceClassName"), Class: named.Class})
		}
	}
	for i, request := range append(read.Spec.Devices.Requests, read.Spec.Template.Devices.Requests...) {
		add(request.namedClass, path.Index(i))
		add(request.Exactly, path.Index(i).Child("exactly"))
		// The scheduler refuses a pod if the class of any alternative is missing.
		for j, alternative := range request.FirstAvailable {
			add(alternative, path.Index(i).Child("firstAvailable").Index(j))
		}
	}
	return all
}
