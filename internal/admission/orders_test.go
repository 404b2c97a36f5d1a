package admission_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/admission"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
	"github.com/headroom-k8s/headroom/internal/render"
)

const overQuota = "findings=QuotaExceeded/OverQuota"

func TestADenialHasItsMessageCausesLogLineAndMetric(t *testing.T) {
	h := serve(t, tenant(t).Config())
	response := h.submit(admission.ApplicationPath, tooLarge)
	want := `spec.resources.memory (16Gi) exceeds tenant quota (8Gi available).
  Set spec.resources.memory to 8Gi or less, or ask an administrator to raise limits.memory in quota tenant-quota.
More: kubectl headroom explain QuotaExceeded`
	if response.Allowed || response.Result.Code != 403 || response.Result.Message != want {
		t.Fatalf("%+v", response.Result)
	}
	if causes := response.Result.Details.Causes; len(causes) != 1 || causes[0].Field != "spec.resources.memory" || causes[0].Type != "QuotaExceeded" {
		t.Errorf("causes: %+v", causes)
	}
	if line := <-h.log; len(h.log) > 0 || !strings.Contains(line, `"verdict":"deny"`) || !strings.Contains(line, `"user":"tenant"`) {
		t.Errorf("logged %s and %d more", line, len(h.log))
	}
	h.submit(admission.ApplicationPath, pt.Application("Invented", "a", "{}"))
	if err := testutil.GatherAndCompare(h.registry, strings.NewReader(`# HELP headroom_decisions_total Decisions, by the reason of their worst finding.
# TYPE headroom_decisions_total counter
headroom_decisions_total{entry="application",kind="Server",reason="QuotaExceeded",verdict="deny"} 1
headroom_decisions_total{entry="application",kind="other",reason="Unchecked",verdict="warn"} 1
`), "headroom_decisions_total"); err != nil {
		t.Error(err)
	}
}

func TestModes(t *testing.T) {
	for ceiling, want := range map[v1alpha1.Action]struct {
		gist     string
		warnings int
	}{
		v1alpha1.ActionWarn:  {"allowed " + overQuota, 1},
		v1alpha1.ActionAudit: {"allowed audited=QuotaExceeded/OverQuota", 0},
	} {
		response := serve(t, tenant(t).Config(), func(c *admission.Config) { c.Ceiling = ceiling }).submit(admission.ApplicationPath, tooLarge)
		if expect(t, response, want.gist); len(response.Warnings) != want.warnings || strings.Contains(strings.Join(response.Warnings, ""), "\n") {
			t.Errorf("%s: warnings %q", ceiling, response.Warnings)
		}
	}
}

func TestWhoIsLetThrough(t *testing.T) {
	h := serve(t, tenant(t, pt.Policy("p", "{exempt: {users: [ci]}}")).Config())
	bypassing := strings.Replace(tooLarge, "name: a", "name: a, annotations: {headroom.cozystack.io/bypass: migration}", 1)
	for _, c := range []struct{ user, manifest, want string }{
		{"system:serviceaccount:cozy-backup-controller:backupstrategy-controller", tooLarge, "allowed " + overQuota},
		{"system:serviceaccount:tenant-a:backup-controller", tooLarge, "denied " + overQuota},
		{"ci", tooLarge, "allowed skipped=exempt"},
		{"admin", tooLarge, "denied " + overQuota},
		{"admin", bypassing, "allowed skipped=bypass"},
		{"tenant", bypassing, "denied " + overQuota},
	} {
		expect(t, h.submit(admission.ApplicationPath, c.manifest, as(c.user)), c.want)
	}
	if got := h.submit(admission.ApplicationPath, bypassing, as("admin")).AuditAnnotations["bypass"]; got != "migration" {
		t.Errorf("the audit log gets %q", got)
	}
	expect(t, h.submit(admission.ApplicationPath, tooLarge, func(r *admissionv1.AdmissionRequest) { r.Operation = admissionv1.Delete }), "allowed")
}

func TestADryRunIsJudgedInFullAndWarnedThatItMayBeStored(t *testing.T) {
	h, fits := serve(t, tenant(t).Config()), pt.Application("Server", "a", "{}")
	expect(t, h.submit(admission.ApplicationPath, tooLarge, dryRun), "denied "+overQuota)
	if got := h.submit(admission.ApplicationPath, fits, dryRun).Warnings; len(got) != 1 || !strings.Contains(got[0], "may store") {
		t.Errorf("warnings: %q", got)
	}
	if got := h.submit(admission.ApplicationPath, fits, dryRun, h.replacing(fits)).Warnings; len(got) != 0 {
		t.Errorf("an unchanged dry run is warned: %q", got)
	}
}

type renderFunc func(context.Context, render.Request) (*render.Output, error)

func (f renderFunc) Render(ctx context.Context, request render.Request) (*render.Output, error) {
	return f(ctx, request)
}

func TestHeadroomsOwnFaultsLetOrdersThrough(t *testing.T) {
	world := tenant(t).Config()
	unsynced := serve(t, world, func(c *admission.Config) { c.Synced = func() error { return errors.New("pods") } })
	expect(t, unsynced.submit(admission.ApplicationPath, tooLarge), "allowed findings=Unchecked/NotSynced")

	huge := pt.Application("Server", "a", "{note: "+strings.Repeat("x", 2<<20)+"}")
	expect(t, serve(t, world).submit(admission.ApplicationPath, huge), "allowed findings=Unchecked/InputTooLarge")

	world.Renderer = renderFunc(func(context.Context, render.Request) (*render.Output, error) { panic("bug") })
	expect(t, serve(t, world).submit(admission.ApplicationPath, tooLarge), "allowed findings=Unchecked/InternalError")

	world.Renderer = renderFunc(func(context.Context, render.Request) (*render.Output, error) {
		<-t.Context().Done()
		return nil, errors.New("ignored its deadline")
	})
	hung := serve(t, world, func(c *admission.Config) { c.Deadline = 10 * time.Millisecond })
	expect(t, hung.submit(admission.ApplicationPath, tooLarge), "allowed findings=Unchecked/Overloaded")
}

func TestAFloodShedsOnlyItsOwnTenantAndNotWhatTheSpecRulesOut(t *testing.T) {
	w := tenant(t)
	world, entered := w.Config(), make(chan struct{})
	world.Renderer = renderFunc(func(ctx context.Context, request render.Request) (*render.Output, error) {
		if request.Release == "server-slow" {
			close(entered)
			<-ctx.Done()
		}
		return w.Render(ctx, request)
	})
	h := serve(t, world, func(c *admission.Config) { c.MaxInFlight = 2 })
	go h.submit(admission.ApplicationPath, pt.Application("Server", "slow", "{}"))
	<-entered
	expect(t, h.submit(admission.ApplicationPath, pt.Application("Server", "a", "{}")), "allowed findings=Unchecked/Overloaded")
	expect(t, h.submit(admission.ApplicationPath, tooLarge), "denied "+overQuota+",Unchecked/Overloaded")
	expect(t, h.submit(admission.ApplicationPath, strings.Replace(pt.Application("Server", "a", "{}"), pt.Namespace, "tenant-b", 1)), "allowed")
}

func TestTheHelmReleaseEntry(t *testing.T) {
	h := serve(t, tenant(t, pt.Policy("p", "{exempt: {users: [ci]}}")).Config())
	stored := pt.Stored("Server", "a", "{resources: {memory: 16Gi}}", 0, "")
	nested := strings.Replace(stored, "labels: {", "labels: {helm.toolkit.fluxcd.io/name: parent, ", 1)
	for user, field := range map[string]string{"tenant": "spec.values.resources.memory", apiUser: "spec.resources.memory"} {
		if response := h.submit(admission.HelmReleasePath, stored, as(user)); response.Allowed || response.Result.Details.Causes[0].Field != field {
			t.Errorf("%s: %+v", user, response.Result)
		}
	}
	expect(t, h.submit(admission.HelmReleasePath, stored, as(fluxUser), h.replacing(stored)), "allowed skipped=unchanged")
	expect(t, h.submit(admission.HelmReleasePath, nested, as(fluxUser)), "allowed skipped=nested")
	expect(t, h.submit(admission.HelmReleasePath, nested), "denied "+overQuota)
	expect(t, h.submit(admission.HelmReleasePath, stored, as(apiUser), h.replacing(pt.Stored("Server", "a", "{}", 0, ""))), "allowed skipped=judged as an application")
	h.submit(admission.ApplicationPath, tooLarge, as("ci"))
	expect(t, h.submit(admission.HelmReleasePath, stored, as(apiUser)), "allowed skipped=judged as an application")
}

func TestRequestsCapturedFromCozystack(t *testing.T) {
	captured, err := os.ReadFile("../../../shared/data/cozystack/admission-reviews.jsonl")
	definitions, definitionsErr := os.ReadFile("../../../shared/data/cozystack/applicationdefinitions.yaml")
	if err := errors.Join(err, definitionsErr); err != nil {
		t.Skipf("no captured requests: %v", err)
	}
	h := serve(t, tenant(t, string(definitions)).Config())
	for line := range bytes.Lines(captured) {
		var review admissionv1.AdmissionReview
		if err := json.Unmarshal(line, &review); err != nil {
			t.Fatal(err)
		}
		path := admission.ApplicationPath
		if review.Request.Kind.Kind == "HelmRelease" {
			path = admission.HelmReleasePath
		}
		var object struct{ Spec json.RawMessage }
		_ = json.Unmarshal(review.Request.Object.Raw, &object)
		wrong := review.Request.Operation == admissionv1.Create && (bytes.Contains(object.Spec, []byte(`"16G`)) || bytes.Contains(object.Spec, []byte("denyme")))
		if response := h.post(path, line); response.UID != review.Request.UID || response.Allowed == wrong {
			t.Errorf("%s %s: %s %v", review.Request.Kind.Kind, object.Spec, gist(response), response.Result)
		}
	}
}

func TestABodyThatCannotBeReadIsAnErrorAndNoDenial(t *testing.T) {
	h := serve(t, tenant(t).Config())
	for body, want := range map[string]int{"": 400, "{": 400, "{}": 400, strings.Repeat(" ", 8<<20): 413} {
		if got := h.send(admission.ApplicationPath, []byte(body)).Code; got != want {
			t.Errorf("%.10q: got %d, want %d", body, got, want)
		}
	}
}

func FuzzAdmissionReview(f *testing.F) {
	for _, spec := range []string{`null`, `{"replicas":3,"resources":{"memory":"4Gi","cpu":1},"size":"1Gi","storageClass":"x"}`, `{"replicas":"three"}`, `[]`} {
		f.Add([]byte(spec), []byte(`{}`), "Server")
		f.Add([]byte(spec), []byte(``), "Bare")
	}
	h := serve(f, tenant(f).Kind("Bare", "{rule: spec.replicas > 1}", nil).Config(), func(c *admission.Config) { c.Deadline = 2 * time.Second })
	f.Fuzz(func(t *testing.T, spec, old []byte, kind string) {
		object := func(spec []byte) string {
			return fmt.Sprintf(`{"apiVersion":"apps.cozystack.io/v1alpha1","kind":%q,"metadata":{"name":"a"},"spec":%s}`, kind, spec)
		}
		operation := `"CREATE"`
		if len(old) > 0 {
			operation = `"UPDATE","oldObject":` + object(old)
		}
		body := fmt.Appendf(nil,
			`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","namespace":"tenant-a","operation":%s,"object":%s}}`, operation, object(spec))
		if answer := h.send(admission.ApplicationPath, body); answer.Code >= 500 || strings.Contains(answer.Body.String(), "Unchecked/InternalError") {
			t.Errorf("%d %s", answer.Code, answer.Body)
		}
	})
}
