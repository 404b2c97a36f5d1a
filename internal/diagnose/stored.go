package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

const (
	storedNote  = "Could not read HelmReleases, so this is the Diagnosis that Headroom's controller stored."
	partialNote = "Could not read HelmReleases, and found no stored Diagnosis, so this rests on the application's own status, pods and events."
)

// oneWithoutRelease serves a tenant, who may read Diagnoses and pods but no HelmRelease.
func (c *Collector) oneWithoutRelease(ctx context.Context, target Target, unread error) (*v1alpha1.DiagnosisStatus, error) {
	diagnoses, _ := c.diagnoses(ctx, target.Namespace)
	for _, diagnosis := range diagnoses {
		if matchesTarget(diagnosis, target) {
			return storedStatus(diagnosis), nil
		}
	}
	if namesHelmRelease(target.Kind) {
		return nil, unread
	}
	kind := target.Kind
	if definition := application.Find(c.definitions(ctx), kind); definition != nil {
		kind = definition.Kind()
	}
	for _, seen := range c.visibleApplications(ctx, target.Namespace, func(served string) bool { return spellsKind(kind, served) }) {
		if seen.Name == target.Name {
			return c.partial(ctx, seen), nil
		}
	}
	if len(diagnoses) > 0 {
		return nil, notFound(target)
	}
	return nil, fmt.Errorf("found no Diagnosis or pod of %s/%s, and could not read its HelmRelease: %w", target.Kind, target.Name, unread)
}

func (c *Collector) allWithoutReleases(ctx context.Context, namespace string, unread error) ([]v1alpha1.DiagnosisStatus, error) {
	all := []v1alpha1.DiagnosisStatus{}
	diagnoses, err := c.diagnoses(ctx, namespace)
	for _, diagnosis := range diagnoses {
		all = append(all, *storedStatus(diagnosis))
	}
	if len(all) > 0 {
		return all, nil
	}
	for _, target := range c.visibleApplications(ctx, namespace, func(string) bool { return true }) {
		all = append(all, *c.partial(ctx, target))
	}
	if len(all) == 0 && err != nil {
		return nil, fmt.Errorf("could read neither HelmReleases nor Diagnoses: %w", unread)
	}
	return all, nil
}

func (c *Collector) diagnoses(ctx context.Context, namespace string) ([]*v1alpha1.Diagnosis, error) {
	objects, err := c.store.list(ctx, DiagnosisKind, namespace)
	var diagnoses []*v1alpha1.Diagnosis
	for _, object := range objects {
		if diagnosis, err := manifest.Decode[v1alpha1.Diagnosis](object); err == nil {
			diagnoses = append(diagnoses, diagnosis)
		}
	}
	return diagnoses, err
}

func matchesTarget(diagnosis *v1alpha1.Diagnosis, target Target) bool {
	if namesHelmRelease(target.Kind) {
		return diagnosis.Name == target.Name
	}
	asked := strings.ToLower(strings.TrimSuffix(target.Kind, "."+application.Group))
	names := strings.Split(diagnosis.Annotations[v1alpha1.KindNamesAnnotation], ",")
	return diagnosis.Status.Name == target.Name && (spellsKind(asked, diagnosis.Status.Kind) || slices.Contains(names, asked))
}

func storedStatus(diagnosis *v1alpha1.Diagnosis) *v1alpha1.DiagnosisStatus {
	diagnosis.Status.Notes = append([]string{storedNote}, diagnosis.Status.Notes...)
	return &diagnosis.Status
}

// visibleApplications lists the applications that Cozystack's API serves, and those whose labels are on pods.
func (c *Collector) visibleApplications(ctx context.Context, namespace string, wanted func(kind string) bool) []Target {
	var targets []Target
	seen := map[Target]bool{}
	add := func(target Target) {
		if !seen[target] && wanted(target.Kind) {
			seen[target], targets = true, append(targets, target)
		}
	}
	for _, kind := range c.servedKinds(ctx) {
		if !wanted(kind) {
			continue
		}
		objects, _ := c.store.list(ctx, applicationKind(kind), namespace)
		for _, object := range objects {
			add(Target{kind, object.Meta.Namespace, object.Meta.Name})
		}
	}
	pods, _ := c.store.list(ctx, cluster.PodKind, namespace)
	for _, pod := range pods {
		if app, ok := ownership.ApplicationOf(&pod.Meta); ok {
			add(Target{app.Kind, pod.Meta.Namespace, app.Name})
		}
	}
	return targets
}

// servedKinds asks discovery, which anyone may read, for the kinds of application.
func (c *Collector) servedKinds(ctx context.Context) []string {
	server, ok := c.store.reader.(interface {
		Discover(context.Context) (*cluster.APIs, error)
	})
	if !ok {
		return nil
	}
	apis, err := server.Discover(ctx)
	if err != nil || apis == nil {
		return nil
	}
	var kinds []string
	for _, entry := range apis.Versions {
		if kind, ok := strings.CutPrefix(entry, application.APIVersion+"/"); ok {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func applicationKind(kind string) schema.GroupKind {
	return schema.GroupKind{Group: application.Group, Kind: kind}
}

// partial diagnoses an application through a placeholder for its release, which has the conditions that Cozystack
// mirrors into the application.
func (c *Collector) partial(ctx context.Context, target Target) *v1alpha1.DiagnosisStatus {
	placeholder := helmv2.HelmRelease{
		TypeMeta: metav1.TypeMeta{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, Name: target.Name,
			Labels: map[string]string{ownership.ApplicationKindLabel: target.Kind, ownership.ApplicationNameLabel: target.Name}},
	}
	if object, _ := c.store.get(ctx, applicationKind(target.Kind), target.Namespace, target.Name); object != nil {
		placeholder.CreationTimestamp = object.Meta.CreationTimestamp
		if mirrored, err := manifest.Decode[struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}](object); err == nil {
			placeholder.Status.Conditions = mirrored.Status.Conditions
		}
	}
	release, _ := manifest.From(placeholder) // A typed HelmRelease always encodes.
	evidence := c.Collect(ctx, release)
	evidence.root.placeholder = true
	evidence.notes = append([]string{partialNote}, evidence.notes...)
	return Explain(evidence, c.options.Now, c.options.StuckAfter)
}
