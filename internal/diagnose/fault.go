package diagnose

import (
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// rank orders faults by how early they stop an application. An earlier fault may cause a later one, but not the
// reverse.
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
	rankCronJob // A CronJob's run failed, which the application does not wait for.

	// The following ranks are symptoms, which are reported as the cause only when no earlier rank was found.
	rankConnection // A container cannot reach something else.
	rankProbe
	rankWaiting    // The object waits for something that it does not name.
	rankRemoved    // The object that failed is gone, so its fault may be too.
	rankUnspecific // The error does not say what caused it.
	rankTimedOut
	rankNoError // The object is not ready, and reports no error.
	rankOverdue

	// rankInformational is reported, but does not stop the application.
	rankInformational
)

func (r rank) symptom() bool { return r >= rankConnection && r < rankInformational }

// fault is what a cause found in one object, before it is ranked against the others.
type fault struct {
	code reason.Code
	rank rank
	at   *item
	// inferred is set when no error states the fault, which lowers its confidence.
	inferred bool
	// headline must make sense alone. details and fix are whole sentences.
	headline string
	details  []string
	fix      string
	// referred is set when fix already sends its reader to an administrator, who need not be told the command.
	referred bool
	// command carries out or starts the fix. When it is nil and edit is set, it edits the application.
	command   *command
	edit      bool
	evidence  []string
	container *v1alpha1.ContainerRef
	// shortage is set when a limit leaves too little.
	shortage *finding.Shortage
	// missingSecret names the Secret whose absence is the fault.
	missingSecret string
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

// advice is the fix for errors that contain one of its phrases.
type advice struct {
	phrases []string
	fix     string
}

// adviceFor returns the first advice that applies to a message.
func adviceFor(message string, table []advice, otherwise string) string {
	for _, a := range table {
		if containsAny(message, a.phrases...) {
			return a.fix
		}
	}
	return otherwise
}
