package diagnose

import (
	"fmt"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A Ready release should have every object that its inventory or a status informer names.

func objectMissing(x *explainer, it *item) *fault {
	release := it.nearestRelease()
	if !isTrue(release.ready) || x.withinGrace(readyChanged(release)) {
		return nil
	}
	return &fault{code: reason.ObjectMissing, rank: rankUnspecific, since: readyChanged(release),
		headline: fmt.Sprintf("%s should exist, and does not.", it.title()),
		evidence: []string{release.String() + " is Ready, and its inventory or a status informer names " + it.String()},
		fix:      "Have Flux apply the release again.", command: forceCommand(release)}
}
