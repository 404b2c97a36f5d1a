//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

const (
	allowed = v1alpha1.VerdictAllow
	warned  = v1alpha1.VerdictWarn
	denied  = v1alpha1.VerdictDeny
)

func vllmOrder(name, memory string) string {
	return sandbox.Order("VllmInference", name, fmt.Sprintf("{resources: {memory: %s}}", memory))
}

// expectAtOnce submits an order and checks the answer.
func expectAtOnce(t *testing.T, user *sandbox.User, order string, verdict v1alpha1.Verdict, says ...string) sandbox.Answer {
	t.Helper()
	got, err := sandbox.ReadAnswer(user.Submit(order))
	sandbox.Must(t, err)
	sandbox.Must(t, got.Check(verdict, says...))
	return got
}

// awaitAnswer repeats a dry run until Headroom's caches have seen what the test has just changed.
func awaitAnswer(t *testing.T, user *sandbox.User, order string, verdict v1alpha1.Verdict, says ...string) {
	t.Helper()
	sandbox.Must(t, user.AwaitAnswer(order, verdict, says...))
}

// expectSoon is awaitAnswer and then the real order.
func expectSoon(t *testing.T, user *sandbox.User, order string, verdict v1alpha1.Verdict, says ...string) sandbox.Answer {
	t.Helper()
	awaitAnswer(t, user, order, verdict, says...)
	return expectAtOnce(t, user, order, verdict, says...)
}

// expectDenial checks a denial's whole message, up to the line that points to the catalogue.
func expectDenial(t *testing.T, user *sandbox.User, order, message string) sandbox.Answer {
	t.Helper()
	got := expectSoon(t, user, order, denied)
	checkDenial(t, got, message)
	return got
}

func checkDenial(t *testing.T, got sandbox.Answer, want string) {
	t.Helper()
	message := got.Denial
	if len(got.Causes) > 0 {
		message = strings.TrimSuffix(message, "\n"+reason.Pointer(reason.Reason(got.Causes[0].Type)))
	}
	if message != want {
		t.Errorf("the denial is\n%s\nwant\n%s", message, want)
	}
}

// submitReview asks for the report on some orders, as `kubectl headroom check` does.
func submitReview(user *sandbox.User, orders string, options ...client.CreateOption) (*v1alpha1.Report, error) {
	objects, err := sandbox.Decode(orders)
	if err != nil {
		return nil, err
	}
	review := &v1alpha1.Review{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: "review"}}
	for _, object := range objects {
		review.Spec.Objects = append(review.Spec.Objects, runtime.RawExtension{Object: object})
	}
	err = user.Client.Create(sb.Context(), review, options...)
	return review.Status, err
}

func storedReleases(t *testing.T, tenant *sandbox.User) []string {
	t.Helper()
	var releases helmv2.HelmReleaseList
	sandbox.Must(t, sb.Client.List(sb.Context(), &releases, client.InNamespace(tenant.Namespace)))
	var names []string
	for _, release := range releases.Items {
		names = append(names, release.Name)
	}
	return names
}

func awaitReleases(t *testing.T, tenant *sandbox.User, names ...string) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		if got := storedReleases(t, tenant); !slices.Equal(got, names) {
			return fmt.Errorf("the releases are %v, want %v", got, names)
		}
		return nil
	})
}

// awaitMemoryUse waits until the real quota controller has counted this much.
func awaitMemoryUse(t *testing.T, tenant *sandbox.User, amount string) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		var quota corev1.ResourceQuota
		err := sb.Client.Get(sb.Context(), client.ObjectKey{Namespace: tenant.Namespace, Name: sandbox.TenantQuota}, &quota)
		if used := quota.Status.Used[corev1.ResourceLimitsMemory]; err == nil && !used.Equal(resource.MustParse(amount)) {
			return fmt.Errorf("%s of memory is used, want %s", &used, amount)
		}
		return err
	})
}

// deploymentChart has one Deployment, whose size is spec.memory and which rolls with a surge pod.
var deploymentChart = map[string]string{
	"values.yaml": "memory: 1Gi\nimage: registry.example/app:1\n",
	"templates/deployment.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec:
  selector: {matchLabels: {app: {{ .Release.Name }} }}
  template:
    metadata: {labels: {app: {{ .Release.Name }} }}
    spec:
      containers:
        - name: app
          image: {{ .Values.image }}
          resources: {limits: {cpu: 100m, memory: {{ .Values.memory }} }}
`,
}
