package admission

import (
	"context"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

// config refuses a broken HeadroomPolicy or FootprintRule, in every mode. One that was stored
// broken can still have its metadata changed.
func (s *Server) config(_ context.Context, request admission.Request) admission.Response {
	if request.Operation != admissionv1.Create && request.Operation != admissionv1.Update {
		return admission.Allowed("")
	}
	object, err := manifest.FromJSON(request.Object.Raw)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if old, err := manifest.FromJSON(request.OldObject.Raw); err == nil && application.SameSpec(object, old) {
		return admission.Allowed("")
	}
	if err := preflight.ValidateConfig(object); err != nil {
		return admission.Denied(err.Error())
	}
	return admission.Allowed("")
}
