package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/text"
)

const maxConfigMessage = 2048

// configObject is what a policy and a rule have in common, and the patch that sets its status.
type configObject struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Status v1alpha1.PolicyStatus `json:"status"`
}

// reconcileConfig says on each policy and rule whether it is in force. A broken one is refused when
// it is applied, but may have been stored while the webhook was away.
func (r *reconciler) reconcileConfig(ctx context.Context) error {
	var errs []error
	for kind, validate := range map[schema.GroupKind]func(*manifest.Object) error{
		cluster.PolicyKind: policy.Validate, cluster.RuleKind: footprint.ValidateRule,
	} {
		objects, err := r.reader.List(ctx, kind, "")
		errs = append(errs, err)
		for _, object := range objects {
			if err := r.setInForce(ctx, object, validate(object)); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", object, err))
			}
		}
	}
	return errors.Join(errs...)
}

func (r *reconciler) setInForce(ctx context.Context, object *manifest.Object, fault error) error {
	config, err := manifest.Decode[configObject](object)
	if err != nil {
		return err
	}
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "InForce", Message: "In force.", ObservedGeneration: object.Meta.Generation}
	if fault != nil {
		ready.Status, ready.Reason = metav1.ConditionFalse, "Invalid"
		ready.Message = text.Truncate("Ignored: "+text.OneLine(fault.Error()), maxConfigMessage)
	}
	if !meta.SetStatusCondition(&config.Status.Conditions, ready) {
		return nil
	}
	patch, err := json.Marshal(config)
	if err != nil {
		return err
	}
	var target client.Object = &v1alpha1.HeadroomPolicy{}
	if object.GroupKind() == cluster.RuleKind {
		target = &v1alpha1.FootprintRule{}
	}
	target.SetName(object.Meta.Name)
	return client.IgnoreNotFound(r.client.Status().Patch(ctx, target, client.RawPatch(types.MergePatchType, patch)))
}
