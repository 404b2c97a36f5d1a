//go:build operators

package operators

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

// patience covers an operator's growing pauses between tries, while a quota still counts a pod that has gone.
const patience = 3 * time.Minute

var quotaKeys = []corev1.ResourceName{
	"requests.cpu", "limits.cpu", "requests.memory", "limits.memory", "pods", "requests.storage", "persistentvolumeclaims",
	"services", "services.loadbalancers", "services.nodeports",
}

// Each order and each edit gets a quota with no more room than Headroom's footprint. The operator
// must then carry it out, and end by using exactly that footprint.
func TestFootprintsAreWhatOperatorsUse(t *testing.T) {
	sandbox.Isolate(t, func(dir string) { copyCRDs(t, dir) }, func(dir string) {
		sb := start(t, dir)
		for i := range setting(t, "OPERATORS_ORDERS", "12") {
			op := []operator{postgres, rabbitMQ}[i%2]
			steps := op.sequence(rand.New(rand.NewPCG(setting(t, "OPERATORS_SEED", "1"), i)), int(i/2))
			name := fmt.Sprintf("%s-%d", op.container, i)
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				sandbox.Must(t, sb.AddNamespace(name, nil))
				for _, step := range steps {
					tenant{t, sb, name, op}.apply(step)
				}
			})
		}
	})
}

// setting reads the environment, since a test's own flags do not reach it inside Isolate.
func setting(t *testing.T, name, fallback string) uint64 {
	value, err := strconv.ParseUint(cmp.Or(os.Getenv(name), fallback), 10, 64)
	sandbox.Must(t, err)
	return value
}

type tenant struct {
	*testing.T
	sb        *sandbox.Sandbox
	namespace string
	operator
}

func (t tenant) apply(o order) {
	written := t.manifest(t.namespace, o)
	footprint, before := t.judge(written).Footprint, t.used()
	var hard []string
	for _, key := range quotaKeys {
		amount := resource.MustParse(cmp.Or(footprint[string(key)], "0"))
		if amount.Cmp(before[key]) < 0 {
			amount = before[key]
		}
		hard = append(hard, fmt.Sprintf("%s=%s", key, &amount))
	}
	sandbox.Must(t, t.sb.SetQuota(t.namespace, strings.Join(hard, ",")))

	result := t.judge(written)
	refusal := slices.ContainsFunc(result.Findings, func(f v1alpha1.Finding) bool { return f.Code == reason.OperatorRefuses.String() })
	if result.Verdict == v1alpha1.VerdictDeny || (len(result.Findings) > 0 && !refusal) {
		t.Fatalf("%s\nin a quota of its own footprint gets %s: %+v", written, result.Verdict, result.Findings)
	}
	sandbox.Must(t, t.sb.Apply(written))
	recounts := 0
	if err := sandbox.PollFor(patience, func() error {
		time.Sleep(time.Second)
		if err := t.acted(o, refusal); err != nil {
			return err
		}
		err := differences(footprint, t.used())
		if recounts++; err != nil {
			// The quota controller can miss a pod for minutes, and counts again when the spec changes.
			sandbox.Must(t, t.sb.SetQuota(t.namespace, fmt.Sprintf("%s,configmaps=%d", strings.Join(hard, ","), 100+recounts)))
		}
		return err
	}); err != nil {
		t.Fatalf("%s\n%v\n%s", written, err, t.sb.Kubectl("", "get", "-n", t.namespace, "pods,pvc,jobs,events,"+t.kind))
	}
	t.Logf("%+v: %s, and %d quota keys agree", o, result.Verdict, len(quotaKeys))
}

// judge asks Headroom, as `kubectl headroom check --cluster` does.
func (t tenant) judge(written string) v1alpha1.Result {
	var stored []*manifest.Object
	for _, kind := range [][2]string{
		{"v1", "Node"}, {"v1", "Pod"}, {"v1", "ResourceQuota"}, {"v1", "PersistentVolumeClaim"}, {"v1", "Service"},
		{"storage.k8s.io/v1", "StorageClass"}, {t.apiVersion, t.kind},
	} {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(kind[0])
		list.SetKind(kind[1] + "List")
		sandbox.Must(t, t.sb.Client.List(t.Context(), list, client.InNamespace(t.namespace)))
		for _, item := range list.Items {
			object, err := manifest.From(item.Object)
			sandbox.Must(t, err)
			stored = append(stored, object)
		}
	}
	snapshot, err := cluster.NewSnapshot(stored)
	sandbox.Must(t, err)
	objects, err := manifest.Parse("order.yaml", []byte("---\n"+written))
	sandbox.Must(t, err)
	report, err := preflight.New(preflight.Config{Source: snapshot}).CheckBundle(t.Context(), preflight.Bundle{Namespace: t.namespace, Objects: objects})
	sandbox.Must(t, err)
	return report.Results[0]
}

func (t tenant) used() corev1.ResourceList {
	var quota corev1.ResourceQuota
	sandbox.Must(t, client.IgnoreNotFound(t.sb.Client.Get(t.Context(), client.ObjectKey{Namespace: t.namespace, Name: sandbox.TenantQuota}, &quota)))
	return quota.Status.Used
}

// acted returns nil once the operator has refused the order, if Headroom said that it would, or else
// once the order's pods run. The quota alone cannot tell, as an edit may leave its use as it was.
func (t tenant) acted(o order, refusal bool) error {
	if refusal {
		stored, err := t.sb.Get(t.apiVersion, t.kind, t.namespace, "app")
		if err == nil && !t.refused(stored) {
			err = errors.New("the operator has not refused the edit")
		}
		return err
	}
	var pods corev1.PodList
	sandbox.Must(t, t.sb.Client.List(t.Context(), &pods, client.InNamespace(t.namespace)))
	running := 0
	for _, pod := range pods.Items {
		if pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
			return c.Name == t.container && c.Resources.Limits.Memory().Value() == int64(o.memoryMi)<<20
		}) {
			running++
		}
	}
	if running != o.replicas {
		return fmt.Errorf("%d pods run as ordered, not %d", running, o.replicas)
	}
	return nil
}

func differences(footprint map[string]string, used corev1.ResourceList) error {
	var errs []error
	for _, key := range quotaKeys {
		if counted, has := resource.MustParse(cmp.Or(footprint[string(key)], "0")), used[key]; !counted.Equal(has) {
			errs = append(errs, fmt.Errorf("%s: Headroom counts %s, and the operator uses %s", key, &counted, &has))
		}
	}
	return errors.Join(errs...)
}
