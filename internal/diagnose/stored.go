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
)

const (
	storedNote  = "Could not read HelmReleases, so this is the Diagnosis that Headroom's controller stored."
	partialNote = "Could not read HelmReleases, and found no stored Diagnosis, so this rests on the application's pods and events."
)

// oneWithoutRelease serves a tenant, who may read Diagnoses and pods but no HelmRelease.
func (c *Collector) oneWithoutRelease(ctx context.Context, target Target, unread error) (*v1alpha1.DiagnosisStatus, error) {
	diagnoses, _ := c.diagnoses(ctx, target.Namespace)
	for _, diagnosis := range diagnoses {
		if answersTo(diagnosis, target) {
			return storedStatus(diagnosis), nil
		}
	}
	if namesHelmRelease(target.Kind) {
		return nil, unread
	}
	kind := target.Kind
	for _, seen := range c.labelledApplications(ctx, target.Namespace) {
		if seen.Name == target.Name && spellsKind(target.Kind, seen.Kind) {
			return c.partial(ctx, seen), nil
		}
	}
	if definition := application.Find(c.definitions(ctx), kind); definition != nil {
		kind = definition.Kind()
	}
	if object, _ := c.store.get(ctx, applicationKind(kind), target.Namespace, target.Name); object != nil {
		return c.partial(ctx, Target{Kind: object.Kind, Namespace: target.Namespace, Name: target.Name}), nil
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
	for _, target := range c.labelledApplications(ctx, namespace) {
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

func answersTo(diagnosis *v1alpha1.Diagnosis, target Target) bool {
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

// labelledApplications lists the applications whose labels are on pods.
func (c *Collector) labelledApplications(ctx context.Context, namespace string) []Target {
	pods, _ := c.store.list(ctx, cluster.PodKind, namespace)
	var targets []Target
	seen := map[Target]bool{}
	for _, pod := range pods {
		target := Target{pod.Meta.Labels[application.KindLabel], pod.Meta.Namespace, pod.Meta.Labels[application.NameLabel]}
		if IsApplication(pod) && !seen[target] {
			seen[target] = true
			targets = append(targets, target)
		}
	}
	return targets
}

func applicationKind(kind string) schema.GroupKind {
	return schema.GroupKind{Group: application.Group, Kind: kind}
}

// partial diagnoses an application through a stand-in for its release, which has the conditions
// that Cozystack mirrors into the application.
func (c *Collector) partial(ctx context.Context, target Target) *v1alpha1.DiagnosisStatus {
	standIn := helmv2.HelmRelease{
		TypeMeta: metav1.TypeMeta{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, Name: target.Name,
			Labels: map[string]string{application.KindLabel: target.Kind, application.NameLabel: target.Name}},
	}
	if object, _ := c.store.get(ctx, applicationKind(target.Kind), target.Namespace, target.Name); object != nil {
		standIn.CreationTimestamp = object.Meta.CreationTimestamp
		if mirrored, err := manifest.Decode[struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}](object); err == nil {
			standIn.Status.Conditions = mirrored.Status.Conditions
		}
	}
	release, _ := manifest.From(standIn) // A typed HelmRelease always encodes.
	evidence := c.Collect(ctx, release)
	evidence.root.standIn = true
	evidence.notes = append([]string{partialNote}, evidence.notes...)
	return Explain(evidence, c.options.Now, c.options.StuckAfter)
}
