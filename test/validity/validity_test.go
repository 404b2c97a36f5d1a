//go:build e2e

package validity

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/cluster/live"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render/worker"
	"github.com/headroom-k8s/headroom/test/checkout"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

var (
	cases = flag.Int("cases", 200, "how many mutations to try")
	seed  = flag.Uint64("seed", 1, "chooses the mutations")
)

// New objects go to fresh or restricted. Each object of the corpus exists in updated.
const fresh, restricted, updated = "fresh", "restricted", "updated"

func TestMain(m *testing.M) {
	worker.ServeIfWorker()
	os.Exit(m.Run())
}

type world struct {
	*sandbox.Sandbox
	engine *preflight.Engine
	byKind map[string][]*unstructured.Unstructured
}

func TestVerdictsAgreeWithTheAPIServer(t *testing.T) {
	w := newWorld(t)
	kinds, random, counts := slices.Sorted(maps.Keys(w.byKind)), rand.New(rand.NewPCG(*seed, 0)), map[string]int{}
	for range *cases {
		// Workloads have most of the rules, and are what values change most.
		kind := pick(random, kinds...)
		if workload := pick(random, "Deployment", "StatefulSet", "Job", "", "", "", ""); w.byKind[workload] != nil {
			kind = workload
		}
		object := pick(random, w.byKind[kind]...).DeepCopy()
		object.SetNamespace(pick(random, fresh, fresh, fresh, fresh, fresh, restricted, updated, updated))
		name := fmt.Sprintf("%s %s/%s: ", kind, object.GetNamespace(), object.GetName())
		name += mutate(random, object, object.GetNamespace() == updated)
		refusal := w.refusal(t, object)
		severity, code, said := w.verdict(t, object)
		switch {
		case refusal == nil && failsLater(object, code):
			counts["accepted, denied for what fails later"]++
			t.Logf("denied for what fails later: %s\n%s", name, said)
		case refusal == nil && severity == v1alpha1.SeverityDeny:
			counts["false denial"]++
			t.Errorf("false denial of %s\n%s", name, said)
		case refusal == nil && severity == v1alpha1.SeverityWarn:
			counts["accepted, warned"]++
			t.Logf("warned of %s\n%.200s", name, said)
		case refusal == nil:
			counts["accepted, allowed"]++
		case severity == "":
			counts["refused, missed"]++
			t.Logf("missed %s\n%.250v", name, refusal)
		case severity == v1alpha1.SeverityWarn && code != reason.UnknownField.String():
			t.Logf("only warned of %s\n%.200s", name, said)
			fallthrough
		default:
			counts["refused, "+string(severity)]++
		}
	}
	denied, warned := counts["refused, deny"], counts["refused, warn"]
	refused := denied + warned + counts["refused, missed"]
	t.Logf("%v: of %d refusals, %.1f%% are denied and %.1f%% denied or warned of", counts, refused,
		100*float64(denied)/float64(refused), 100*float64(denied+warned)/float64(refused))
	if 10*(denied+warned) < 9*refused || refused == 0 {
		t.Error("less than 90% of the refusals are caught")
	}
}

func newWorld(t *testing.T) *world {
	// These plugins refuse a pod for what the cluster lacks, which is no matter of validity.
	sb, err := sandbox.Start(sandbox.Options{NoControllers: true, APIServerArgs: []string{"--disable-admission-plugins=ServiceAccount,Priority,RuntimeClass"}})
	sandbox.Must(t, err)
	t.Cleanup(sb.Stop)
	sandbox.Must(t, sb.AddNamespace(fresh, nil))
	sandbox.Must(t, sb.AddNamespace(updated, nil))
	sandbox.Must(t, sb.AddNamespace(restricted, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}))
	direct, err := live.Connect(sb.Config)
	sandbox.Must(t, err)
	apis, err := direct.Discover(t.Context())
	sandbox.Must(t, err)
	rendered := renderCorpus(t, apis)
	for _, crd := range rendered.neededCRDs(t) {
		_, err := sb.SubmitObjects(crd)
		sandbox.Must(t, err)
		sandbox.Must(t, sb.AwaitCondition(crd.GetAPIVersion(), crd.GetKind(), "", crd.GetName(), "Established"))
	}
	apis, err = direct.Discover(t.Context())
	sandbox.Must(t, err)
	header, err := manifest.From(cluster.Header{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: cluster.HeaderKind.Kind}, ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
		FormatVersion: cluster.FormatVersion, KubeVersion: apis.KubeVersion, APIs: apis.Versions, ClusterScoped: apis.ClusterScoped,
	})
	sandbox.Must(t, err)
	present := append(checkout.Tenant(t, checkout.RoomyQuota), header)
	w, count := &world{Sandbox: sb, byKind: map[string][]*unstructured.Unstructured{}}, 0
	for _, object := range rendered.objects {
		if !slices.Contains(apis.Versions, object.GetAPIVersion()+"/"+object.GetKind()) || apis.IsClusterScoped(object.GroupVersionKind().GroupKind()) {
			continue
		}
		object.SetNamespace(updated)
		stored := object.DeepCopy()
		if err := w.apply(t, stored); err != nil {
			t.Logf("%s %s is left out: %.200v", object.GetKind(), object.GetName(), err)
			continue
		}
		wrapped, err := manifest.From(stored.Object)
		sandbox.Must(t, err)
		present, w.byKind[object.GetKind()] = append(present, wrapped), append(w.byKind[object.GetKind()], object)
		count++
	}
	namespaces, err := direct.List(t.Context(), cluster.NamespaceKind, "")
	sandbox.Must(t, err)
	crds, err := direct.List(t.Context(), cluster.CRDKind, "")
	sandbox.Must(t, err)
	source, err := cluster.NewSnapshot(slices.Concat(present, namespaces, crds))
	sandbox.Must(t, err)
	w.engine = preflight.New(preflight.Config{Source: source})
	t.Logf("%d objects from %d charts, on Kubernetes %s: %v", count, rendered.charts, apis.KubeVersion, slices.Sorted(maps.Keys(w.byKind)))
	return w
}

// apply is server-side, as under Helm 4 and Flux.
func (w *world) apply(t *testing.T, object *unstructured.Unstructured, options ...client.ApplyOption) error {
	return w.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), append(options, client.FieldOwner("helm"), client.ForceOwnership)...)
}

// refusal is the API server's answer to a dry run of the object, and then of a pod that its controller would make.
func (w *world) refusal(t *testing.T, object *unstructured.Unstructured) error {
	stored := object.DeepCopy()
	err := w.apply(t, stored, client.DryRunAll)
	if pod := podOf(t, stored, err); pod != nil {
		err = w.Client.Create(t.Context(), pod, client.DryRunAll)
	}
	if apierrors.IsTimeout(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) {
		t.Fatal(err)
	}
	return err
}

// podOf returns nil for an object that was refused, or that makes no pod.
func podOf(t *testing.T, workload *unstructured.Unstructured, refusal error) *corev1.Pod {
	path := map[string]string{"Deployment": "spec", "StatefulSet": "spec", "DaemonSet": "spec", "Job": "spec", "CronJob": "spec.jobTemplate.spec"}[workload.GetKind()]
	if refusal != nil || path == "" {
		return nil
	}
	fields, _, _ := unstructured.NestedMap(workload.Object, strings.Split(path, ".")...)
	var spec struct {
		Replicas *int32                         `json:"replicas"`
		Template corev1.PodTemplateSpec         `json:"template"`
		Claims   []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
	}
	sandbox.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec))
	if spec.Replicas != nil && *spec.Replicas == 0 {
		return nil
	}
	pod := &corev1.Pod{ObjectMeta: spec.Template.ObjectMeta, Spec: spec.Template.Spec}
	pod.Name, pod.Namespace = "pod", workload.GetNamespace()
	if workload.GetKind() == "StatefulSet" {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, "controller-revision-hash", workload.GetName()+"-75d85b664b")
	}
	for _, claim := range spec.Claims {
		pod.Spec.Volumes = append(slices.DeleteFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == claim.Name }),
			corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "claim"}}})
	}
	return pod
}

// failsLater says whether a denial is for what a dry run cannot show: the kubelet's own rules, or an amount that an
// operator would put in its pods and claims.
func failsLater(object *unstructured.Unstructured, code string) bool {
	isCustom := !sandbox.Scheme.Recognizes(object.GroupVersionKind())
	return code == reason.RunsAsRoot.String() || code == reason.MemoryInMillis.String() ||
		(isCustom && (code == reason.NotAQuantity.String() || code == reason.FieldInvalid.String()))
}

// verdict is the worst that Headroom says of an object's validity. Of several denials, it prefers one that a dry run can judge.
func (w *world) verdict(t *testing.T, object *unstructured.Unstructured) (severity v1alpha1.Severity, code, message string) {
	wrapped, err := manifest.From(object.Object)
	if err != nil {
		return v1alpha1.SeverityDeny, "", err.Error()
	}
	report, err := w.engine.CheckBundle(t.Context(), preflight.Bundle{Objects: []*manifest.Object{wrapped}})
	if err != nil {
		return v1alpha1.SeverityDeny, "", err.Error()
	}
	for _, result := range report.Results {
		for _, f := range result.Findings {
			ofValidity := f.Reason == string(reason.ValidationFailed) || f.Code == reason.ClaimCannotChange.String()
			if ofValidity && (severity == "" || (f.Severity == v1alpha1.SeverityDeny && failsLater(object, code))) {
				severity, code, message = f.Severity, f.Code, f.Code+": "+f.Message
			}
		}
	}
	return severity, code, message
}
