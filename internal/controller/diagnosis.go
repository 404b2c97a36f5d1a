package controller

import (
	"context"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// reasonCleared is the reason of the event that is emitted when a cause no longer applies.
const reasonCleared = "CauseCleared"

// stored returns a release's Diagnosis, or nil.
func (r *reconciler) stored(ctx context.Context, release *manifest.Object) (*v1alpha1.Diagnosis, error) {
	object, err := r.reader.Get(ctx, diagnose.DiagnosisKind, release.Meta.Namespace, release.Meta.Name)
	if object == nil {
		return nil, err
	}
	return manifest.Decode[v1alpha1.Diagnosis](object)
}

// store writes a Diagnosis unless it says the same already, and announces a change of cause.
func (r *reconciler) store(ctx context.Context, release *helmv2.HelmRelease, definition *application.Definition, stored *v1alpha1.Diagnosis, status *v1alpha1.DiagnosisStatus) error {
	// The garbage collector would at once remove a new Diagnosis of a release that is being deleted.
	if stored == nil && release.DeletionTimestamp != nil {
		return nil
	}
	wanted := &v1alpha1.Diagnosis{ObjectMeta: metav1.ObjectMeta{Namespace: release.Namespace, Name: release.Name}}
	var before []v1alpha1.Cause
	if stored != nil {
		if wanted = stored.DeepCopy(); metav1.IsControlledBy(stored, release) {
			before = stored.Status.Causes
		}
	}
	wanted.Status = *status
	wanted.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind, Name: release.Name, UID: release.UID, Controller: new(true),
	}}
	for label, value := range ownership.ApplicationLabels(release) {
		metav1.SetMetaDataLabel(&wanted.ObjectMeta, label, value)
	}
	if definition != nil {
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, v1alpha1.KindNamesAnnotation, kindNames(definition))
	}
	var err error
	switch {
	case stored == nil:
		err = r.client.Create(ctx, wanted)
	case !equality.Semantic.DeepEqual(wanted, stored):
		err = r.client.Update(ctx, wanted)
	}
	if err != nil {
		return err
	}
	return r.announce(ctx, release, before, status.Causes)
}

func kindNames(definition *application.Definition) string {
	own := definition.Spec.Application
	names := slices.DeleteFunc(append([]string{own.Plural, own.Singular}, own.ShortNames...), func(name string) bool { return name == "" })
	return strings.ToLower(strings.Join(names, ","))
}

// announce emits an event when the best cause has another code than before. Messages are not
// compared, since they change when another replica shows the same fault.
func (r *reconciler) announce(ctx context.Context, release *helmv2.HelmRelease, before, after []v1alpha1.Cause) error {
	switch {
	case len(after) > 0 && (len(before) == 0 || before[0].Code != after[0].Code):
		return emit(ctx, r.client, release, "", corev1.EventTypeWarning, after[0].Reason, after[0].Message, reason.Pointer(reason.Reason(after[0].Reason)))
	case len(after) == 0 && len(before) > 0:
		return emit(ctx, r.client, release, "", corev1.EventTypeNormal, reasonCleared, before[0].Reason+" no longer applies.", "")
	}
	return nil
}
