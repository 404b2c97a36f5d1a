package diagnose

import (
	"cmp"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// An operator's status is the cause when none of the objects that it made has a more precise one.

func operatorNotReady(x *explainer, it *item) *fault {
	report := readOperator(it)
	if it.terminating() || report.outlook == working || report.outlook == resting {
		return nil
	}
	said, evidence := report.says(), it.String()+": "+whole(report.says())
	if e := x.current(it, func(e *event) bool { return e.warning }); e != nil && it.unwell() && (report.outlook != failing || report.message == "") {
		report.outlook, said, evidence = failing, e.message, e.evidence(it)
	}
	f := &fault{command: describe(it), evidence: []string{evidence}, since: report.since}
	switch {
	case report.outlook == failing:
		return operatorError(x, it, said, f)
	case !it.unwell() || x.merelySlow(report.since) || makesProgress(x, it):
		return nil
	case report.outlook == unreported:
		f.code, f.rank, f.guessed = reason.OperatorSilent, rankSilent, true
		f.headline, f.fix = it.title()+" has no status: its operator has not acted on it.", "Ask an administrator whether the operator for "+it.kind.String()+" runs."
		f.evidence = []string{it.String() + " has no status"}
	case it.kind.Group == machineKind.Group && it.Kind == "MachineDeployment":
		f.code, f.rank, f.guessed = reason.NodeNotJoined, rankVague, true
		f.headline, f.fix = it.title()+" has machines that have not joined its cluster"+because(said), "Check that the machines boot, and reach their cluster's API server."
	default:
		f.code, f.rank, f.guessed = reason.OperatorNotReady, rankSilent, true
		f.headline, f.fix = it.title()+" is not ready"+because(said), "Look at its status and events to see what it waits for."
	}
	return f
}

func operatorError(x *explainer, it *item, said string, f *fault) *fault {
	lead := it.title() + " reports an error"
	// Operators ask for Secrets that they, or their peers, are about to make.
	if refused := refusal(lead, it.title(), said); refused != nil && (refused.rank != rankConfig || !x.stillStarting(it, it.Created())) {
		refused.since = f.since
		return refused.with(f.evidence...)
	}
	if x.stillStarting(it, it.Created()) {
		return nil
	}
	f.code, f.rank, f.headline, f.fix = reason.OperatorFailed, rankOperator, lead+because(said), "Correct what the operator names."
	f.command, f.edit = "", true
	switch class := classNotFound.FindStringSubmatch(said); {
	case containsAny(said, "not enough disk space", "insufficient disk space", "no space left"):
		f.code, f.rank, f.fix = reason.VolumeFull, rankStorage, "Raise the volume's size."
	case class != nil:
		f.code, f.fix = reason.ClaimClassMissing, "Name another class."+usableClasses(x)
	case containsAny(said, "nodes are available", "errorunschedulable"):
		f.code, f.fix = reason.PodUnschedulable, "Ask for less, or ask an administrator for a node that fits."
	case containsAny(said, "errimagepull", "imagepullbackoff"):
		f.code, f.fix = reason.PullFailed, "Check the image's name and tag, and the pull secrets."
	case containsAny(said, "errorpvcnotfound", "errordatavolumenotfound"):
		f.code, f.fix = reason.ClaimMissing, "Create the disk, or name one that exists."
	case containsAny(said, "connection refused", "timeout", "timed out", "no such host") && len(it.pods()) > 0:
		f.rank = rankVague
	}
	// An operator repeats what its pods show, less precisely.
	if len(it.pods()) > 0 && f.rank == rankOperator {
		f.rank = cmp.Or(rankBelow(x, it), f.rank)
	}
	return f
}

// rankBelow puts an operator's error after a symptom that one of its pods shows.
func rankBelow(x *explainer, it *item) rank {
	for _, pod := range it.pods() {
		if f := x.examine(pod); f != nil && (f.rank == rankFollower || f.rank == rankProbe && !f.guessed) {
			return rankVague
		}
	}
	return 0
}

// makesProgress says whether something below an item is new, pulling its image, or at work on a task.
func makesProgress(x *explainer, it *item) bool {
	for below := range it.all() {
		if below == it || below.superseded || below.outside != it.outside {
			continue
		}
		if below.unwell() && (x.merelySlow(below.Created()) || activePull(x, below) != nil) {
			return true
		}
	}
	for _, pod := range it.pods() {
		for _, c := range containersOf(pod.pod()) {
			if run := c.State.Running; run != nil && !c.Ready && x.merelySlow(run.StartedAt.Add(askedToWait(c))) {
				return true
			}
		}
	}
	return containsAny(it.summary, "inprogress") && len(it.pods()) > 0 && !it.isRelease()
}
