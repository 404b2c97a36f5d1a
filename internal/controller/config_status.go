package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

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

const (
	maxConfigMessage  = 2048
	shadowedCondition = "Shadowed"
)

// configObject is what a policy and a rule have in common, and the patch that sets its status.
type configObject struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Status v1alpha1.PolicyStatus `json:"status"`
}

// reconcileConfig sets the Ready condition of each policy and rule. The webhook rejects invalid ones, but
// one may have been stored while the webhook was down.
func (r *reconciler) reconcileConfig(ctx context.Context) error {
	var errs []error
	for kind, validate := range map[schema.GroupKind]func(*manifest.Object) error{
		cluster.PolicyKind: policy.Validate, cluster.RuleKind: footprint.ValidateRule,
	} {
		objects, err := r.reader.List(ctx, kind, "")
		errs = append(errs, err)
		policies := &policy.Set{}
		if kind == cluster.PolicyKind {
			policies = policy.NewSet(objects)
		}
		for _, object := range objects {
			if err := r.setInForce(ctx, object, validate(object), policies.Shadows(object.Meta.Name)); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", object, err))
			}
		}
	}
	return errors.Join(errs...)
}

func (r *reconciler) setInForce(ctx context.Context, object *manifest.Object, fault error, shadows []policy.Shadow) error {
	config, err := manifest.Decode[configObject](object)
	if err != nil {
		return err
	}
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "InForce", Message: "In force.", ObservedGeneration: object.Meta.Generation}
	if fault != nil {
		ready.Status, ready.Reason = metav1.ConditionFalse, "Invalid"
		ready.Message = text.Truncate("Ignored: "+text.OneLine(fault.Error()), maxConfigMessage)
	}
	var changed bool
	if len(shadows) == 0 {
		changed = meta.RemoveStatusCondition(&config.Status.Conditions, shadowedCondition)
	} else {
		shadowed := conditionOfShadows(shadows, object.Meta.Generation)
		changed = meta.SetStatusCondition(&config.Status.Conditions, shadowed)
		// Repeat the message in Ready, which is the only condition that kubectl get shows.
		ready.Message = "In force, but shadowed. " + shadowed.Message
	}
	if !meta.SetStatusCondition(&config.Status.Conditions, ready) && !changed {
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

func conditionOfShadows(shadows []policy.Shadow, generation int64) metav1.Condition {
	condition := metav1.Condition{Type: shadowedCondition, Status: metav1.ConditionTrue, Reason: "PartlyOverridden", ObservedGeneration: generation}
	lines := make([]string, len(shadows))
	for i, shadow := range shadows {
		if lines[i] = shadow.String(); shadow.Whole {
			condition.Reason = "Overridden"
		}
	}
	condition.Message = text.Truncate(strings.Join(lines, " "), maxConfigMessage)
	return condition
}
