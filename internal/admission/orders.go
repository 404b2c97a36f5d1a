package admission

import (
	"context"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/panics"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/reason"
)

const (
	applicationEntry = "application"
	helmReleaseEntry = "helmrelease"
	reviewEntry      = "review"

	// maxObjectBytes is etcd's own limit on an object.
	maxObjectBytes = 1536 << 10
	// The handler stops waiting for a decision that is late by the deadline divided by this.
	graceDivisor = 6

	dryRunWarning = "Cozystack's API may store an application despite --dry-run=server; preview with kubectl headroom check instead"
)

// An orderRequest is one request about an application or a HelmRelease.
type orderRequest struct {
	*Server
	entry   string
	request admission.Request
	start   time.Time
	ceiling v1alpha1.Action
}

// An outcome is a decision with what the webhook adds to it.
type outcome struct {
	preflight.Decision
	// bypass is the reason given for a bypass that was honoured.
	bypass   string
	warnings []string
}

func (s *Server) application(ctx context.Context, request admission.Request) admission.Response {
	return s.newOrderRequest(applicationEntry, request).answer(ctx)
}

func (s *Server) helmRelease(ctx context.Context, request admission.Request) admission.Response {
	return s.newOrderRequest(helmReleaseEntry, request).answer(ctx)
}

func (s *Server) newOrderRequest(entry string, request admission.Request) *orderRequest {
	x := &orderRequest{Server: s, entry: entry, request: request, start: time.Now(), ceiling: s.Ceiling}
	if isBackupController(request.UserInfo.Username) {
		x.ceiling = policy.Milder(x.ceiling, v1alpha1.ActionWarn)
	}
	return x
}

// isBackupController checks the namespace too, since a tenant can name a ServiceAccount anything.
func isBackupController(user string) bool {
	return strings.HasPrefix(user, "system:serviceaccount:cozy-") &&
		(strings.HasSuffix(user, ":backup-controller") || strings.HasSuffix(user, ":backupstrategy-controller"))
}

func (x *orderRequest) dryRun() bool { return x.request.DryRun != nil && *x.request.DryRun }

func (x *orderRequest) answer(ctx context.Context) admission.Response {
	if operation := x.request.Operation; (operation != admissionv1.Create && operation != admissionv1.Update) || x.request.SubResource != "" {
		return admission.Allowed("")
	}
	result := x.decideInTime(ctx)
	if x.entry == applicationEntry && x.dryRun() && result.Skipped != preflight.SkippedUnchanged &&
		result.Verdict != v1alpha1.VerdictDeny && x.Ceiling != v1alpha1.ActionAudit {
		result.warnings = append(result.warnings, dryRunWarning)
	}
	if result.Verdict != v1alpha1.VerdictDeny && result.Release != nil && result.Skipped != preflight.SkippedUnchanged {
		if x.entry == applicationEntry {
			x.judged.Add(storedOrderOf(result.Release), struct{}{})
		}
		if x.Admitted != nil && result.Skipped == "" {
			x.Admitted(result.Decision)
		}
	}
	x.report(result)
	return respond(result)
}

// decideInTime answers before the API server gives up, even if the decision hangs or panics.
func (x *orderRequest) decideInTime(ctx context.Context) outcome {
	if x.Synced() != nil {
		return x.unchecked(reason.NotSynced, "Headroom has not finished reading the cluster")
	}
	if len(x.request.Object.Raw) > maxObjectBytes {
		return x.unchecked(reason.InputTooLarge, fmt.Sprintf("it is larger than %d KiB", maxObjectBytes>>10))
	}
	granted, leave := x.load.enter(x.request.Namespace)
	if granted == judgeNothing {
		return x.unchecked(reason.Overloaded, "too many orders came at once")
	}
	deadline := x.Deadline
	if usable, ok := usableTime(ctx); ok {
		deadline = min(deadline, usable)
	}
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	decided := make(chan outcome, 1)
	go func() {
		defer leave()
		result, err := x.decideSafely(ctx, granted)
		if err != nil {
			result = x.unchecked(reason.InternalError, "Headroom failed; its log has the cause")
		}
		decided <- result
	}()
	overrun := time.NewTimer(deadline + deadline/graceDivisor)
	defer overrun.Stop()
	select {
	case result := <-decided:
		return result
	case <-overrun.C:
		return x.unchecked(reason.Overloaded, "there was no answer within "+deadline.String())
	}
}

func (x *orderRequest) decideSafely(ctx context.Context, granted effort) (_ outcome, err error) {
	defer panics.Recover("decision", &err)
	return x.decide(ctx, granted), nil
}

func (x *orderRequest) decide(ctx context.Context, granted effort) outcome {
	object, err := x.objectOf(x.request.Object.Raw)
	if err != nil {
		return x.unchecked(reason.UseUnknown, "it could not be read: "+err.Error())
	}
	user := x.request.UserInfo
	order := preflight.Order{
		Object: object, DryRun: x.dryRun(), User: user.Username, Groups: user.Groups,
		May: accessOf(x.Authorizer, user), Ceiling: x.ceiling, SkipRendering: granted == judgeStated,
	}
	if x.request.Operation == admissionv1.Update {
		// An old object that cannot be read is looked up by its name instead.
		order.Old, _ = x.objectOf(x.request.OldObject.Raw)
	}
	if x.entry == helmReleaseEntry {
		if why := x.skipReason(ctx, &order); why != "" {
			return x.skipped(why)
		}
	}
	var warnings []string
	if why, asked := object.Meta.Annotations[v1alpha1.BypassAnnotation]; asked {
		if order.May(ctx, v1alpha1.BypassVerb, cluster.PolicyKind, object.Meta.Namespace, "") {
			result := x.skipped(skippedBypass)
			result.bypass, result.Release = why, x.Engine.ReleaseOf(ctx, object)
			return result
		}
		if order.Old == nil || order.Old.Meta.Annotations[v1alpha1.BypassAnnotation] != why {
			warnings = []string{fmt.Sprintf("%s is ignored: it needs the verb %s on headroompolicies", v1alpha1.BypassAnnotation, v1alpha1.BypassVerb)}
		}
	}
	return outcome{Decision: x.Engine.Admit(ctx, order), warnings: warnings}
}

const skippedBypass = "bypass"

func (x *orderRequest) objectOf(raw []byte) (*manifest.Object, error) {
	object, err := manifest.FromJSON(raw)
	if err != nil {
		return nil, err
	}
	object.Meta.Namespace = x.request.Namespace
	return object, nil
}

func (x *orderRequest) skipped(why string) outcome {
	return outcome{Decision: preflight.Decision{Skipped: why, Result: v1alpha1.Result{
		Kind: x.request.Kind.Kind, Namespace: x.request.Namespace, Name: x.request.Name, Verdict: v1alpha1.VerdictAllow,
	}}}
}

// unchecked lets an order through when Headroom itself is at fault, whatever a policy says.
func (x *orderRequest) unchecked(code reason.Code, why string) outcome {
	result := x.skipped("")
	findings := []v1alpha1.Finding{{
		Reason: string(code.Reason()), Code: code.String(), Severity: v1alpha1.SeverityWarn,
		Message: fmt.Sprintf("%s %s was not checked: %s.", result.Kind, result.Name, why),
	}}
	if x.ceiling == v1alpha1.ActionAudit {
		result.Audited = findings
	} else {
		result.Verdict, result.Findings = v1alpha1.VerdictWarn, findings
	}
	return result
}
