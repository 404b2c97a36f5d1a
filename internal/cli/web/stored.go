package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

func (c *Cluster) storedSpec(r *http.Request) (editedSpec, error) {
	spec, err := c.specOf(r.Context(), targetOf(r))
	if err != nil {
		return editedSpec{}, err
	}
	return editedSpec{Spec: specText(sizingFirst(nodeOf(spec)))}, nil
}

// specOf reads the application, or else its release, which is all that a snapshot holds.
func (c *Cluster) specOf(ctx context.Context, target diagnose.Target) (*values.Tree, error) {
	object, err := c.Reader.Get(ctx, schema.GroupKind{Group: application.Group, Kind: target.Kind}, target.Namespace, target.Name)
	if object != nil {
		return parseStored(object.Field("spec"))
	}
	if definition := c.definition(ctx, target.Kind); definition != nil {
		object, err = c.Reader.Get(ctx, cluster.HelmReleaseKind, target.Namespace, definition.ReleaseName(target.Name))
	}
	if err != nil {
		return nil, err
	}
	if object == nil {
		return nil, fmt.Errorf("%s/%s: %w", target.Kind, target.Name, diagnose.ErrNotFound)
	}
	release, err := manifest.Decode[helmv2.HelmRelease](object)
	if err != nil || release.Spec.Values == nil {
		return nil, err
	}
	return parseStored(release.Spec.Values.Raw)
}

func parseStored(spec []byte) (*values.Tree, error) {
	tree, err := values.Parse(spec)
	if err != nil {
		return nil, fmt.Errorf("the spec %w", err)
	}
	return tree, nil
}

// trouble is why a stored application does not run.
type trouble struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Remains is set when the order is known to leave the cause as it is. Otherwise no check can tell.
	Remains bool `json:"remains"`
}

// checkedReasons are the causes that the checks would find again in a changed order.
var checkedReasons = []reason.Reason{reason.QuotaExceeded, reason.LimitRangeViolated, reason.SchedulingFailed, reason.RequirementsNotMet, reason.ChartRenderFailed}

func (c *Cluster) troubleOf(ctx context.Context, target diagnose.Target, result v1alpha1.Result, unchanged bool) *trouble {
	diagnosis, err := diagnose.One(ctx, c.Reader, target, diagnose.Options{Now: c.Now()})
	if err != nil || len(diagnosis.Causes) == 0 {
		return nil
	}
	cause := diagnosis.Causes[0]
	remains := unchanged || slices.ContainsFunc(result.Findings, func(f v1alpha1.Finding) bool { return f.Reason == cause.Reason })
	if !remains && slices.Contains(checkedReasons, reason.Reason(cause.Reason)) {
		return nil
	}
	return &trouble{Reason: cause.Reason, Message: cause.Message, Remains: remains}
}
