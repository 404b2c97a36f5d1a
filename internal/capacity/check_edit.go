package capacity

import (
	"fmt"
	"strconv"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// An operator must carry out an edit. One that it ignores harms nothing that runs, so this is a warning.
var editCheck = check{judgesChange: true, run: checkEdits}

func checkEdits(e *evaluation) []violation {
	if !e.isUpdate() || e.order.New == nil {
		return nil
	}
	var found []violation
	for i := range e.order.New.PodSets {
		set := &e.order.New.PodSets[i]
		old := counterpartOf(set, e.order.Old)
		if old == nil || set.Operator == nil {
			continue
		}
		problem := finding.Finding{
			Code: reason.OperatorRefuses, Outlook: finding.Unproved, Excess: 1,
			Key: "edit/" + set.Source.String() + "/" + set.Component, Source: set.Source, Subject: subjectOf(set.Source),
		}
		switch present := refusedScaleDown(e.view, set, old); {
		case present > 0:
			problem.Path, problem.Got, problem.Candidates = set.CountPath, strconv.FormatInt(set.Count, 10), []string{strconv.FormatInt(present, 10)}
			problem.Predicate = fmt.Sprintf("would go from %d pods to %d, and the operator refuses to scale down", present, set.Count)
			problem.Details = []string{"It applies no other change until the count is raised again"}
			problem.Remedy = "move the data to a new, smaller application"
		case leavesPodsBehind(set, old):
			problem.Predicate = "keeps the pods and claims that it has: its operator gives new sizes only to new members"
			problem.Remedy = "replace the members one at a time"
		default:
			continue
		}
		found = append(found, violation{Finding: problem})
	}
	return found
}
