package diagnose

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/text"
)

// operatorObject holds the places where operators report. They agree on little, so each field
// reads as empty when it has another shape.
type operatorObject struct {
	Status *struct {
		Conditions      lenient[[]condition] `json:"conditions"`
		Phase           lenient[string]      `json:"phase"`
		State           lenient[string]      `json:"state"`
		Status          lenient[string]      `json:"status"`
		PrintableStatus lenient[string]      `json:"printableStatus"`
		UpdateStatus    lenient[string]      `json:"updateStatus"`
		Message         lenient[string]      `json:"message"`
		Reason          lenient[string]      `json:"reason"`
		PhaseReason     lenient[string]      `json:"phaseReason"`
		FailureMessage  lenient[string]      `json:"failureMessage"`
		LastMessage     lenient[string]      `json:"lastMessage"`
		Error           lenient[string]      `json:"error"`
		NodeRef         json.RawMessage      `json:"nodeRef"`
	} `json:"status"`
}

type lenient[T any] struct{ value T }

func (l *lenient[T]) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, &l.value)
	return nil
}

// operatorState is an operator's status reduced to a few values.
type operatorState int

const (
	operatorUnreported operatorState = iota
	// operatorIdle objects are stopped or waiting on purpose, or report nothing that can be judged.
	operatorIdle
	operatorReady
	operatorWaiting
	operatorFailing
)

// operatorReport is an operator's status in a few common terms.
type operatorReport struct {
	state operatorState
	// phase is a phase or a condition's reason. message is the operator's sentence, if it has one.
	phase, message string
	since          time.Time
}

var (
	errorPattern    = regexp.MustCompile(`(?i)fail|error|^err|unable|cannot|can't|could not|invalid|denied|forbidden|refused|exceeded|not enough|unrecoverable|abort|not found|unsupported|not supported|backoff|unschedulable`)
	failoverPattern = regexp.MustCompile(`(?i)fail(ing)?[ -]?over`)
	healthyPhases   = regexp.MustCompile(`(?i)^(ready|running|healthy|operational|completed?|succeeded|provisioned|bound|active|available|cluster in healthy state)$`)
	restingPhases   = regexp.MustCompile(`(?i)^(stopped|stopping|halted|paused|suspended|hibernated|waitforfirstconsumer|pendingpopulation|uploadready)$`)
	// faultConditions report an error when True. stepConditions may report one when False.
	faultConditions = []string{"Failed", "Failure", "Error", "error", "Stalled", "ReconcileError", "NotReady", "Invalid"}
	stepConditions  = []string{"ReconcileSuccess", "Reconciled", "Synced", "Synchronized", "Running", "PodScheduled"}
)

func looksLikeError(message string) bool {
	return errorPattern.MatchString(failoverPattern.ReplaceAllString(message, ""))
}

func readOperator(it *item) operatorReport {
	status := decode[operatorObject](it.Object).Status
	if status == nil {
		return operatorReport{state: operatorUnreported, since: it.Created()}
	}
	conditions := status.Conditions.value
	phase := cmp.Or(status.PrintableStatus.value, status.Phase.value, status.State.value, status.UpdateStatus.value, status.Status.value)
	message := cmp.Or(status.FailureMessage.value, status.Error.value, status.PhaseReason.value, status.Message.value, status.LastMessage.value, status.Reason.value)
	overall := findCondition(conditions, "Ready", "Available", "ClusterAvailable")
	if restingPhases.MatchString(phase) || findCondition(conditions, "cnpg.io/hibernation").isTrue() {
		return operatorReport{state: operatorIdle, phase: phase}
	}
	if overall.isTrue() || overall == nil && healthyPhases.MatchString(phase) {
		return operatorReport{state: operatorReady, phase: phase}
	}
	report := operatorReport{state: operatorWaiting, phase: phase, message: message, since: it.Created()}
	failed := faultCondition(conditions)
	if best := cmp.Or(failed, overall); best != nil {
		report.phase, report.since = cmp.Or(phase, best.Reason), latest(report.since, best.LastTransitionTime.Time)
		if best.Message != "" && !strings.Contains(message, best.Message) {
			report.message = strings.TrimSuffix(best.Message+"; "+message, "; ")
		}
	} else if phase == "" && !looksLikeError(message) {
		return operatorReport{state: operatorIdle}
	}
	if failed != nil || looksLikeError(report.phase+" "+report.message) || overall != nil && looksLikeError(overall.Reason) {
		report.state = operatorFailing
	}
	return report
}

func faultCondition(conditions []condition) *condition {
	for i, c := range conditions {
		isError := looksLikeError(c.Reason + " " + c.Message)
		// Strimzi sets NotReady while it creates, too.
		if c.isTrue() && slices.Contains(faultConditions, c.Type) && (c.Type != "NotReady" || isError || strings.HasSuffix(c.Reason, "Exception")) {
			return &conditions[i]
		}
		if c.Status == "False" && isError && slices.Contains(stepConditions, c.Type) {
			return &conditions[i]
		}
	}
	return nil
}

func (r operatorReport) text() string {
	if r.phase == "" || r.message == "" || strings.Contains(r.message, r.phase) {
		return cmp.Or(r.message, r.phase, "no reason given")
	}
	return r.phase + ": " + r.message
}

// operatorHealth judges an operator's object or a chart source. One that owns pods directly counts
// towards the application's state as a workload does.
func operatorHealth(it *item) health {
	report := readOperator(it)
	h := health{summary: text.Truncate(text.OneLine(report.phase), 80)}
	switch report.state {
	case operatorReady:
		h.state = ready
	case operatorWaiting, operatorFailing:
		h.state, h.since, h.summary = unavailable, report.since, cmp.Or(h.summary, "not ready")
	case operatorUnreported:
		if len(it.children) == 0 && (slices.Contains(operatorKinds, it.kind) || slices.Contains(awaited(fluxMessages(it.nearestRelease())), it.String())) {
			h.state, h.since, h.summary = missing, report.since, "nothing reported yet"
		}
	}
	own := slices.DeleteFunc(slices.Clone(it.children), func(child *item) bool { return child.kind != cluster.PodKind })
	if state, summary := podReadiness(own); state != "" {
		h.state, h.counts, h.summary = state, true, strings.TrimSuffix(summary+", "+h.summary, ", ")
	} else if h.notReady() && slices.Contains(operatorKinds, it.kind) && !slices.ContainsFunc(slices.Collect(it.all()), runsPods) {
		h.counts = true
	}
	return h
}

func runsPods(it *item) bool { return it.counts && (it.isWorkload() || isCustom(it.kind)) }
