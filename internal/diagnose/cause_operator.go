package diagnose

import (
	"cmp"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// An operator's status is the cause when none of the objects that it made has a more precise one.

func operatorNotReady(x *explainer, it *item) *fault {
	report := readOperator(it)
	if report.state == operatorReady || report.state == operatorIdle {
		return nil
	}
	message, evidence := report.text(), it.String()+": "+quoteInFull(report.text())
	if e := x.activeEvent(it, func(e *event) bool { return e.warning }); e != nil && it.notReady() && (report.state != operatorFailing || report.message == "") {
		report.state, message, evidence = operatorFailing, e.message, e.evidence(it)
	}
	f := &fault{command: describe(it), evidence: []string{evidence}, since: report.since}
	switch {
	case report.state == operatorFailing:
		for _, instance := range it.removed {
			if e := x.activeEvent(instance, withReason("SyncFailed")); e != nil {
				message += "; its last run failed: " + e.message
				f.with(e.evidence(instance))
			}
		}
		return operatorError(x, it, message, f)
	case !it.notReady() || x.notYetStuck(latest(report.since, it.since)) || makesProgress(x, it):
		return nil
	case report.state == operatorUnreported && len(it.children) > 0:
		f.code, f.rank, f.inferred, f.referred = reason.OperatorNotReady, rankNoError, true, true
		f.headline, f.fix = it.title()+" is not ready, and the cause is unknown: it has no status.", "Ask an administrator to read its operator's log."
		f.evidence = []string{it.String() + " has no status"}
	case report.state == operatorUnreported:
		f.code, f.rank, f.inferred, f.referred = reason.OperatorSilent, rankUnspecific, true, true
		f.headline, f.fix = it.title()+" has no status: its operator has not acted on it.", "Ask an administrator whether the operator for "+it.kind.String()+" runs."
		f.evidence = []string{it.String() + " has no status"}
	case it.kind.Group == machineKind.Group && it.Kind == "MachineDeployment":
		f.code, f.rank, f.inferred = reason.NodeNotJoined, rankUnspecific, true
		f.headline, f.fix = it.title()+" has machines that have not joined its cluster"+because(message), "Check that the machines boot, and reach their cluster's API server."
	default:
		f.code, f.rank, f.inferred = reason.OperatorNotReady, rankNoError, true
		f.headline, f.fix = it.title()+" is not ready"+because(message), "Look at its status and events to see what it waits for."
	}
	return f
}

func operatorError(x *explainer, it *item, message string, f *fault) *fault {
	prefix := it.title() + " reports an error"
	// A missing Secret is not yet a fault at startup, since this or another operator may be about to create it.
	if refused := refusal(prefix, it.title(), message); refused != nil && (refused.rank != rankConfig || !x.stillStarting(it, it.Created())) {
		refused.since = f.since
		return refused.with(f.evidence...)
	}
	if x.stillStarting(it, it.Created()) {
		return nil
	}
	f.code, f.rank, f.headline, f.fix = reason.OperatorFailed, rankOperator, prefix+because(message), "Correct what the operator names."
	f.command, f.edit = nil, true
	switch class := classNotFound.FindStringSubmatch(message); {
	case containsAny(message, "not enough disk space", "insufficient disk space", "no space left"):
		f.code, f.rank, f.fix = reason.VolumeFull, rankStorage, "Raise the volume's size."
	case containsAny(message, " io error", "i/o error", "input/output error"):
		f.code, f.rank, f.edit, f.fix = reason.VolumeIOFailed, rankStorage, false, "Ask an administrator whether the volume's storage is full or failing."
	case class != nil:
		f.code, f.fix = reason.ClaimClassMissing, "Name another class."+usableClasses(x)
	case containsAny(message, "nodes are available", "errorunschedulable"):
		f.code, f.fix = reason.PodUnschedulable, "Ask for less, or ask an administrator for a node that fits."
	case containsAny(message, "errimagepull", "imagepullbackoff"):
		f.code, f.fix = reason.PullFailed, "Check the image's name and tag, and the pull secrets."
	case containsAny(message, "errorpvcnotfound", "errordatavolumenotfound"):
		f.code, f.fix = reason.ClaimMissing, "Create the disk, or name one that exists."
	case containsAny(message, "connection refused", "timeout", "timed out", "no such host") && len(it.pods()) > 0:
		f.rank = rankUnspecific
	}
	// An operator's error often repeats a pod's with less detail, so the pod's goes first.
	if len(it.pods()) > 0 && f.rank == rankOperator {
		f.rank = cmp.Or(rankBelow(x, it), f.rank)
	}
	return f
}

// rankBelow returns rankUnspecific if one of the object's pods has a connection or probe fault, so that
// the pod's fault is reported first. Otherwise it returns zero.
func rankBelow(x *explainer, it *item) rank {
	for _, pod := range it.pods() {
		if f := x.examine(pod); f != nil && (f.rank == rankConnection || f.rank == rankProbe && !f.inferred) {
			return rankUnspecific
		}
	}
	return 0
}

// makesProgress says whether an object below an item is new, is pulling its image, or is still starting.
func makesProgress(x *explainer, it *item) bool {
	for below := range it.all() {
		if below == it || below.superseded || below.external != it.external {
			continue
		}
		if below.notReady() && (x.notYetStuck(below.Created()) || activePull(x, below) != nil) {
			return true
		}
	}
	for _, pod := range it.pods() {
		for _, c := range containersOf(pod.pod()) {
			if run := c.State.Running; run != nil && !c.Ready && x.notYetStuck(run.StartedAt.Add(declaredStartTime(c))) {
				return true
			}
		}
	}
	return containsAny(it.summary, "inprogress") && len(it.pods()) > 0 && !it.isRelease()
}
