package standin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	groupLabel = Group + "/application.group"
	kindLabel  = Group + "/application.kind"
	nameLabel  = Group + "/application.name"
	// ownPrefix marks an application's own labels and annotations on its release.
	ownPrefix = Group + "-"

	// storedAnnotation marks the stand-in's releases, with a digest of what was stored
	// last, so that a test's own edits to a release last until its application changes.
	storedAnnotation = "sandbox.headroom.cozystack.io/stored"

	// The annotations with which a definition overrides the flags in Cozystack.
	installTimeoutAnnotation = "release.cozystack.io/helm-install-timeout"
	upgradeTimeoutAnnotation = "release.cozystack.io/helm-upgrade-timeout"
	disableWaitAnnotation    = "release.cozystack.io/helm-install-disable-wait"
)

type applicationKey struct{ kind, namespace, name string }

type application struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              *apiextensionsv1.JSON `json:"spec"`
	Status            applicationStatus     `json:"status"`
}

type applicationStatus struct {
	Version    string             `json:"version"`
	Conditions []metav1.Condition `json:"conditions"`
}

func applicationOf(_ context.Context, release client.Object) []applicationKey {
	if release.GetAnnotations()[storedAnnotation] == "" {
		return nil
	}
	return []applicationKey{{release.GetLabels()[kindLabel], release.GetNamespace(), release.GetLabels()[nameLabel]}}
}

func (s *standIn) reconcileApplication(ctx context.Context, key applicationKey) (reconcile.Result, error) {
	defined := s.definitionOf(key.kind)
	if defined == nil {
		return reconcile.Result{}, nil
	}
	release := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: key.namespace, Name: defined.Spec.Release.Prefix + key.name}}
	if err := s.client.Get(ctx, client.ObjectKeyFromObject(release), release); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	app, err := s.readApplication(ctx, defined, key)
	switch {
	case release.DeletionTimestamp != nil:
		return reconcile.Result{}, nil
	case apierrors.IsNotFound(err) && release.Annotations[storedAnnotation] != "":
		return reconcile.Result{}, client.IgnoreNotFound(s.client.Delete(ctx, release))
	case err != nil:
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := s.store(ctx, defined, app, release); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, s.mirror(ctx, defined, app, release)
}

func (s *standIn) readApplication(ctx context.Context, defined *definition, key applicationKey) (*application, error) {
	object, err := s.dynamic.Resource(defined.resource()).Namespace(key.namespace).Get(ctx, key.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	encoded, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	app := &application{}
	return app, json.Unmarshal(encoded, app)
}

func (s *standIn) store(ctx context.Context, defined *definition, app *application, release *helmv2.HelmRelease) error {
	digest, err := app.digest()
	if err != nil || release.Annotations[storedAnnotation] == digest {
		return err
	}
	release.Labels = withOwn(release.Labels, app.Labels)
	maps.Copy(release.Labels, defined.Spec.Release.Labels)
	maps.Copy(release.Labels, map[string]string{groupLabel: Group, kindLabel: defined.Spec.Application.Kind, nameLabel: app.Name})
	release.Annotations = withOwn(release.Annotations, app.Annotations)
	release.Annotations[storedAnnotation] = digest
	release.Spec = s.releaseSpec(defined, app)
	if release.ResourceVersion == "" {
		return s.client.Create(ctx, release)
	}
	return s.client.Update(ctx, release)
}

func (a *application) digest() (string, error) {
	encoded, err := json.Marshal(application{ObjectMeta: metav1.ObjectMeta{Labels: a.Labels, Annotations: a.Annotations}, Spec: a.Spec})
	return fmt.Sprintf("%x", sha256.Sum256(encoded)), err
}

// withOwn replaces the prefixed entries of a release's labels or annotations by the application's.
func withOwn(onRelease, own map[string]string) map[string]string {
	merged := map[string]string{}
	for key, value := range onRelease {
		if !strings.HasPrefix(key, ownPrefix) {
			merged[key] = value
		}
	}
	for key, value := range own {
		merged[ownPrefix+key] = value
	}
	return merged
}

func (s *standIn) releaseSpec(defined *definition, app *application) helmv2.HelmReleaseSpec {
	install, upgrade := s.options.InstallTimeout, s.options.UpgradeTimeout
	if timeout, err := time.ParseDuration(defined.Annotations[installTimeoutAnnotation]); err == nil {
		install, upgrade = timeout, timeout
	}
	if timeout, err := time.ParseDuration(defined.Annotations[upgradeTimeoutAnnotation]); err == nil {
		upgrade = timeout
	}
	disableWait := defined.Annotations[disableWaitAnnotation] == "true"
	strategy, retry := string(helmv2.ActionStrategyRetryOnFailure), &metav1.Duration{Duration: s.options.RetryInterval}
	return helmv2.HelmReleaseSpec{
		ChartRef:   defined.Spec.Release.ChartRef.DeepCopy(),
		Interval:   metav1.Duration{Duration: s.options.Interval},
		MaxHistory: ptr.To(s.options.MaxHistory),
		Install: &helmv2.Install{
			Timeout: &metav1.Duration{Duration: install}, DisableWait: disableWait,
			Strategy: &helmv2.InstallStrategy{Name: strategy, RetryInterval: retry},
		},
		Upgrade: &helmv2.Upgrade{
			Timeout: &metav1.Duration{Duration: upgrade}, DisableWait: disableWait,
			Strategy: &helmv2.UpgradeStrategy{Name: strategy, RetryInterval: retry},
		},
		ValuesFrom: []helmv2.ValuesReference{{Kind: "Secret", Name: PlatformSecret}},
		Values:     app.Spec,
	}
}

func (s *standIn) mirror(ctx context.Context, defined *definition, app *application, release *helmv2.HelmRelease) error {
	status := applicationStatus{Version: release.Status.LastAttemptedRevision}
	for _, condition := range release.Status.Conditions {
		if condition.Type == "Ready" || condition.Type == helmv2.ReleasedCondition {
			condition.ObservedGeneration = 0
			status.Conditions = append(status.Conditions, condition)
		}
	}
	if equality.Semantic.DeepEqual(status, app.Status) {
		return nil
	}
	patch, err := json.Marshal(map[string]applicationStatus{"status": status})
	if err != nil {
		return err
	}
	_, err = s.dynamic.Resource(defined.resource()).Namespace(app.Namespace).Patch(ctx, app.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return client.IgnoreNotFound(err)
}
