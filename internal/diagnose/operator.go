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

// outlook is what an operator's status amounts to.
type outlook int

const (
	unreported outlook = iota
	// resting objects are stopped or waiting on purpose, or report nothing that can be judged.
	resting
	working
	waiting
	failing
)

// operatorReport is an operator's status in a few common terms.
type operatorReport struct {
	outlook outlook
	// word is a phase or a condition's reason; message is the operator's sentence, if it has one.
	word, message string
	since         time.Time
}

var (
	errorWords    = regexp.MustCompile(`(?i)fail|error|^err|unable|cannot|can't|could not|invalid|denied|forbidden|refused|exceeded|not enough|unrecoverable|abort|not found|unsupported|not supported|backoff|unschedulable`)
	failoverWords = regexp.MustCompile(`(?i)fail(ing)?[ -]?over`)
	healthyPhases = regexp.MustCompile(`(?i)^(ready|running|healthy|operational|completed?|succeeded|provisioned|bound|active|available|cluster in healthy state)$`)
	restingPhases = regexp.MustCompile(`(?i)^(stopped|stopping|halted|paused|suspended|hibernated|waitforfirstconsumer|pendingpopulation|uploadready)$`)
	// faultConditions are bad when True; stepConditions may say why, when False.
	faultConditions = []string{"Failed", "Failure", "Error", "error", "Stalled", "ReconcileError", "NotReady", "Invalid"}
	stepConditions  = []string{"ReconcileSuccess", "Reconciled", "Synced", "Synchronized", "Running", "PodScheduled"}
)

func soundsLikeError(message string) bool {
	return errorWords.MatchString(failoverWords.ReplaceAllString(message, ""))
}

func readOperator(it *item) operatorReport {
	status := as[operatorObject](it.Object).Status
	if status == nil {
		return operatorReport{outlook: unreported, since: it.Created()}
	}
	conditions := status.Conditions.value
	phase := cmp.Or(status.PrintableStatus.value, status.Phase.value, status.State.value, status.UpdateStatus.value, status.Status.value)
	said := cmp.Or(status.FailureMessage.value, status.Error.value, status.PhaseReason.value, status.Message.value, status.LastMessage.value, status.Reason.value)
	overall := findCondition(conditions, "Ready", "Available", "ClusterAvailable")
	if restingPhases.MatchString(phase) || findCondition(conditions, "cnpg.io/hibernation").holds() {
		return operatorReport{outlook: resting, word: phase}
	}
	if overall.holds() || overall == nil && healthyPhases.MatchString(phase) {
		return operatorReport{outlook: working, word: phase}
	}
	report := operatorReport{outlook: waiting, word: phase, message: said, since: it.Created()}
	failed := faultCondition(conditions)
	if best := cmp.Or(failed, overall); best != nil {
		report.word, report.since = cmp.Or(phase, best.Reason), latest(report.since, best.LastTransitionTime.Time)
		if best.Message != "" && !strings.Contains(said, best.Message) {
			report.message = strings.TrimSuffix(best.Message+"; "+said, "; ")
		}
	} else if phase == "" && !soundsLikeError(said) {
		return operatorReport{outlook: resting}
	}
	if failed != nil || soundsLikeError(report.word+" "+report.message) || overall != nil && soundsLikeError(overall.Reason) {
		report.outlook = failing
	}
	return report
}

func faultCondition(conditions []condition) *condition {
	for i, c := range conditions {
		told := soundsLikeError(c.Reason + " " + c.Message)
		// Strimzi sets NotReady while it creates, too.
		if c.holds() && slices.Contains(faultConditions, c.Type) && (c.Type != "NotReady" || told || strings.HasSuffix(c.Reason, "Exception")) {
			return &conditions[i]
		}
		if c.Status == "False" && told && slices.Contains(stepConditions, c.Type) {
			return &conditions[i]
		}
	}
	return nil
}

func (r operatorReport) says() string {
	if r.word == "" || r.message == "" || strings.Contains(r.message, r.word) {
		return cmp.Or(r.message, r.word, "no reason given")
	}
	return r.word + ": " + r.message
}

// operatorHealth judges an operator's object or a chart source. One that owns pods directly counts
// towards the application's state as a workload does.
func operatorHealth(it *item) health {
	report := readOperator(it)
	h := health{summary: text.Truncate(text.OneLine(report.word), 80)}
	switch report.outlook {
	case working:
		h.state = ready
	case waiting, failing:
		h.state, h.since, h.summary = unavailable, report.since, cmp.Or(h.summary, "not ready")
	case unreported:
		if len(it.children) == 0 && (slices.Contains(operatorKinds, it.kind) || slices.Contains(awaited(lastWords(it.nearestRelease())), it.String())) {
			h.state, h.since, h.summary = missing, report.since, "nothing reported yet"
		}
	}
	own := slices.DeleteFunc(slices.Clone(it.children), func(child *item) bool { return child.kind != cluster.PodKind })
	if state, summary := podShare(own); state != "" {
		h.state, h.counts, h.summary = state, true, strings.TrimSuffix(summary+", "+h.summary, ", ")
	} else if h.unwell() && slices.Contains(operatorKinds, it.kind) && !slices.ContainsFunc(slices.Collect(it.all()), runsPods) {
		h.counts = true
	}
	return h
}

func runsPods(it *item) bool { return it.counts && (it.keepsPods() || isCustom(it.kind)) }
