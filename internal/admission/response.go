package admission

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

const (
	// The API server cuts every warning short once they pass 4 KiB together.
	maxWarnings    = 6
	longestWarning = 600

	maxDenials        = 12
	longestAnnotation = 1024
)

func respond(result outcome) admission.Response {
	response := admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{
		Allowed: result.Verdict != v1alpha1.VerdictDeny, AuditAnnotations: annotations(result),
	}}
	var denials []string
	for _, finding := range result.Findings {
		if finding.Severity == v1alpha1.SeverityDeny {
			denials = append(denials, finding.Message)
		} else {
			response.Warnings = append(response.Warnings, text.Truncate(finding.Reason+": "+text.Sentences(finding.Message), longestWarning))
		}
	}
	response.Warnings = append(atMost(response.Warnings, maxWarnings), result.warnings...)
	if response.Allowed {
		return response
	}
	details := &metav1.StatusDetails{Kind: result.Kind, Name: result.Name}
	for _, finding := range result.Findings {
		details.Causes = append(details.Causes, metav1.StatusCause{Type: metav1.CauseType(finding.Reason), Field: finding.Field, Message: finding.Message})
	}
	lines := atMost(denials, maxDenials)
	if result.Fix != nil && result.Fix.Message != "" {
		lines = append(lines, result.Fix.Message)
	}
	// Under the reason Invalid, kubectl would print the causes in place of the message.
	response.Result = &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Details: details,
		Message: strings.Join(append(lines, reason.Pointer(reason.Reason(result.Findings[0].Reason))), "\n"),
	}
	return response
}

func atMost(lines []string, limit int) []string {
	if len(lines) <= limit {
		return lines
	}
	return append(lines[:limit], fmt.Sprintf("And %d more; kubectl headroom check lists them all.", len(lines)-limit))
}

func annotations(result outcome) map[string]string {
	annotations := map[string]string{"verdict": string(result.Verdict)}
	for key, value := range map[string]string{
		"findings": codes(result.Findings), "message": firstLines(result.Findings),
		"audited": codes(result.Audited), "audited-message": firstLines(result.Audited),
		"skipped": result.Skipped, "bypass": text.OneLine(result.bypass),
	} {
		if value != "" {
			annotations[key] = text.Truncate(value, longestAnnotation)
		}
	}
	return annotations
}

func codes(findings []v1alpha1.Finding) string {
	var codes []string
	for _, finding := range findings {
		if code := finding.Reason + "/" + finding.Code; !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	return strings.Join(codes, ",")
}

func firstLines(findings []v1alpha1.Finding) string {
	lines := make([]string, len(findings))
	for i, finding := range findings {
		lines[i], _, _ = strings.Cut(finding.Message, "\n")
	}
	return text.Truncate(strings.Join(lines, " "), longestAnnotation)
}

// report writes a decision's one log line and counts it.
func (x *orderRequest) report(result outcome) {
	took := time.Since(x.start)
	kind := "other"
	if release := result.Release; release != nil && release.Definition != nil {
		kind = release.Definition.Kind()
	} else if x.entry == helmReleaseEntry {
		kind = cluster.HelmReleaseKind.Kind
	}
	findings := slices.Concat(result.Findings, result.Audited)
	x.Metrics.Decided(x.entry, kind, result.Verdict, findings, took)
	fields := []any{
		"entry", x.entry, "uid", string(x.request.UID), "operation", string(x.request.Operation), "dryRun", x.dryRun(),
		"kind", result.Kind, "namespace", result.Namespace, "name", result.Name, "user", x.request.UserInfo.Username,
		"verdict", string(result.Verdict), "seconds", took.Seconds(),
	}
	if len(findings) > 0 {
		fields = append(fields, "findings", codes(result.Findings), "audited", codes(result.Audited), "message", firstLines(findings))
	}
	if result.Skipped != "" {
		fields = append(fields, "skipped", result.Skipped)
	}
	if result.Skipped == skippedBypass {
		fields = append(fields, "bypass", text.Truncate(result.bypass, longestAnnotation))
	}
	x.Log.Info("decision", fields...)
}
