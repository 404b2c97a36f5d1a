package diagnose

import (
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// rank orders faults by how early they stop an application: what comes first may be the reason for
// what comes later, never the other way round.
type rank int

const (
	rankBlocked rank = iota // Flux cannot start.
	rankHelm                // Helm could not apply the newest revision.
	rankNode
	rankStorage
	rankRefused
	rankConfig
	rankImage
	rankScheduling
	rankSetup
	rankKilled
	rankCrash
	rankInit
	rankEvicted
	rankOperator
	rankAddress
	rankSideJob // A CronJob's run, which the application does not wait for.

	// From here on a fault is a symptom: a cause only when nothing above was found.
	rankFollower // A failure to reach something else.
	rankProbe
	rankVague // An error that points no deeper.
	rankGaveUp
	rankSilent // No error at all.
	rankOverdue

	// rankAside is worth knowing, and breaks nothing.
	rankAside
)

func (r rank) symptom() bool { return r >= rankFollower && r < rankAside }

// fault is a fault of one object, before it is weighed against the others.
type fault struct {
	code reason.Code
	rank rank
	at   *item
	// guessed faults rest on what is absent, or on inference.
	guessed bool
	// headline stands alone; details and fix are whole sentences.
	headline string
	details  []string
	fix      string
	// command carries out or starts the fix. When it is empty and edit is set, it edits the application.
	command   string
	edit      bool
	evidence  []string
	container *v1alpha1.ContainerRef
	// since defaults to when the object stopped being ready.
	since time.Time
	// effects are faults that this one explains.
	effects []*fault
}

// with adds evidence to a fault, which may be nil.
func (f *fault) with(evidence ...string) *fault {
	if f != nil {
		f.evidence = append(f.evidence, evidence...)
	}
	return f
}
