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

// operatorObject holds the status fields that operators commonly use. Their types vary between operators,
// so a field of an unexpected type decodes as empty.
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
		Ready           lenient[*bool]       `json:"ready"`
		// Generations is used by FoundationDB, which reports no conditions.
		Generations lenient[*struct {
			Reconciled int64 `json:"reconciled"`
		}] `json:"generations"`
		NodeRef json.RawMessage `json:"nodeRef"`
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
	// timed is set when a condition says since when; otherwise since is the object's creation.
	timed bool
	// resting is set for an object that is stopped or waiting on purpose.
	resting bool
}

var (
	errorPattern    = regexp.MustCompile(`(?i)fail|error|^err|unable|cannot|can't|could not|invalid|denied|forbidden|refused|exceeded|not enough|unrecoverable|abort|not found|unsupported|not supported|backoff|unschedulable`)
	failoverPattern = regexp.MustCompile(`(?i)fail(ing)?[ -]?over`)
	healthyPhases   = regexp.MustCompile(`(?i)^(ready|running|healthy|operational|completed?|succeeded|provisioned|bound|active|available|valid|cluster in healthy state)$`)
	restingPhases   = regexp.MustCompile(`(?i)^(stopped|stopping|halted|paused|suspended|hibernated|waitforfirstconsumer|pendingpopulation|uploadready)$`)
	// faultConditions report an error when True. stepConditions may report one when False.
	faultConditions = []string{"Failed", "Failure", "Error", "error", "Stalled", "ReconcileError", "NotReady", "Invalid"}
	stepConditions  = append([]string{"Running", "PodScheduled", "Issuing"}, applyConditions...)
	// applyConditions say whether the latest spec was applied. An object can be available and still have rejected it.
	applyConditions = []string{"ReconcileSuccess", "Reconciled", "Synced", "Synchronized"}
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
	overall, failed := findCondition(conditions, "Ready", "Available", "ClusterAvailable", "Programmed"), faultCondition(conditions)
	if overall == nil && phase == "" && status.Ready.value == nil {
		overall = findCondition(conditions, applyConditions...)
	}
	// A virtual machine that cannot be created is Stopped too, and one whose disk fails is Paused.
	if !failed.isTrue() && resting(phase, overall, conditions) {
		return operatorReport{state: operatorIdle, phase: phase, resting: true}
	}
	report := operatorReport{state: operatorWaiting, phase: phase, message: message, since: it.Created()}
	if overall.isTrue() || overall == nil && healthyPhases.MatchString(phase) {
		return servingReport(conditions, report)
	}
	if progressing := findCondition(conditions, "Progressing"); overall == nil && progressing.isTrue() {
		overall = progressing
	}
	switch best, generations := cmp.Or(failed, overall), status.Generations.value; {
	case best != nil:
		report.add(best)
	case generations != nil && generations.Reconciled >= max(it.Meta.Generation, 1):
		return operatorReport{state: operatorReady}
	case generations != nil:
		report.phase = "not reconciled"
	case phase == "" && status.Ready.value != nil && !*status.Ready.value:
		if at := slices.IndexFunc(conditions, func(c condition) bool { return c.Status == "False" }); at >= 0 {
			report.add(&conditions[at])
		}
	case phase == "" && !looksLikeError(message):
		return operatorReport{state: operatorIdle}
	}
	if failed != nil || looksLikeError(report.phase+" "+report.message) || overall != nil && looksLikeError(overall.Reason) {
		report.state = operatorFailing
	}
	return report
}

func resting(phase string, overall *condition, conditions []condition) bool {
	return restingPhases.MatchString(phase) || overall != nil && restingPhases.MatchString(overall.Reason) ||
		!overall.isTrue() && findCondition(conditions, "Paused").isTrue() || findCondition(conditions, "cnpg.io/hibernation").isTrue()
}

// servingReport judges an object that is available. It is ready unless it has refused its spec or lacks replicas.
func servingReport(conditions []condition, report operatorReport) operatorReport {
	if c := findCondition(conditions, applyConditions...); c != nil && c.Status == "False" && looksLikeError(c.Reason+" "+c.Message) {
		report.state = operatorFailing
		report.add(c)
	} else if c := findCondition(conditions, "AllReplicasReady"); c != nil && c.Status == "False" {
		report.add(c)
	} else if c := findCondition(conditions, "Degraded"); c.isTrue() {
		report.add(c)
	} else {
		return operatorReport{state: operatorReady, phase: report.phase}
	}
	return report
}

// add takes a condition's reason, message and time into a report.
func (r *operatorReport) add(c *condition) {
	r.phase, r.since, r.timed = cmp.Or(r.phase, c.Reason), latest(r.since, c.LastTransitionTime.Time), !c.LastTransitionTime.IsZero()
	if c.Message != "" && !strings.Contains(r.message, c.Message) {
		r.message = strings.TrimSuffix(c.Message+"; "+r.message, "; ")
	}
}

func faultCondition(conditions []condition) *condition {
	for i, c := range conditions {
		isError := looksLikeError(c.Reason + " " + c.Message)
		// Strimzi also sets NotReady during normal creation, so it counts only together with an error.
		if c.isTrue() && slices.Contains(faultConditions, c.Type) && (c.Type != "NotReady" || isError || strings.HasSuffix(c.Reason, "Exception")) {
			return &conditions[i]
		}
		if isError && (c.Status == "False" && slices.Contains(stepConditions, c.Type) || c.isTrue() && c.Type == "Paused") {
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

// operatorHealth judges an operator's object or a chart source. It is ready only when both its pods and
// its operator say so, and degraded when only the operator does not.
func operatorHealth(it *item) health {
	report := readOperator(it)
	h := health{summary: text.Truncate(text.OneLine(report.phase), 80)}
	known := slices.Contains(operatorKinds, it.kind)
	running := slices.DeleteFunc(slices.Collect(it.all())[1:], func(below *item) bool { return !runsPods(below) && below.kind != cluster.PodKind })
	switch report.state {
	case operatorReady:
		h.state = ready
	case operatorWaiting, operatorFailing:
		h.state, h.since, h.summary = unavailable, report.since, cmp.Or(h.summary, "not ready")
		if slices.ContainsFunc(running, func(below *item) bool {
			return (below.state == ready || below.state == degraded) && !finished(below.pod()) && !ownedByJob(below.pod())
		}) {
			h.state = degraded
		}
		// A phase has no timestamp, and an old object is briefly not ready after each change, so count
		// from the last change.
		if !report.timed && len(running) > 0 {
			h.since = latest(lastChange(it), readyChanged(it.nearestRelease()))
		}
	case operatorUnreported:
		if len(running) == 0 && (known || len(it.children) == 0 && slices.Contains(awaited(fluxMessages(it.nearestRelease())), it.String())) {
			h.state, h.since, h.summary = missing, report.since, "nothing reported yet"
		}
	}
	h.counts = known && h.notReady()
	own := slices.DeleteFunc(slices.Clone(it.children), func(child *item) bool { return child.kind != cluster.PodKind })
	if state, summary := podReadiness(own); state != "" {
		h.state, h.counts, h.summary = worse(h.state, state), true, strings.TrimSuffix(summary+", "+h.summary, ", ")
	}
	return h
}

func runsPods(it *item) bool { return it.counts && (it.isWorkload() || isCustom(it.kind)) }
