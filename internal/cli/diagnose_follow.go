package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cli/printer"
	"github.com/headroom-k8s/headroom/internal/diagnose"
)

const (
	pollInterval = 2 * time.Second
	// defaultWaitTimeout outlasts the ten minutes that Cozystack gives Helm.
	defaultWaitTimeout = 15 * time.Minute
)

// poll yields first, and then new diagnoses until ctx ends. It polls because a tenant may not watch
// every kind that it may read, and it continues after errors.
func (c *diagnoseCommand) poll(ctx context.Context, first []v1alpha1.DiagnosisStatus) iter.Seq[[]v1alpha1.DiagnosisStatus] {
	return func(yield func([]v1alpha1.DiagnosisStatus) bool) {
		var lastError string
		for pause, more := pollInterval, yield(first); more; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			started := time.Now()
			found, err := c.diagnose(ctx)
			// The pause grows with the time that a diagnosis takes, to spare a large cluster.
			pause = max(pollInterval, 4*time.Since(started))
			if err == nil {
				lastError, more = "", yield(found)
			} else if ctx.Err() == nil && err.Error() != lastError {
				lastError = err.Error()
				_, _ = fmt.Fprintln(c.ErrOut, "warning:", err)
			}
		}
	}
}

// watchChanges prints each new answer, and returns the last one when it is interrupted.
func (c *diagnoseCommand) watchChanges(ctx context.Context, out *printer.Printer, last []v1alpha1.DiagnosisStatus) ([]v1alpha1.DiagnosisStatus, error) {
	for found := range c.poll(ctx, last) {
		if !bytes.Equal(printer.Fingerprint(found), printer.Fingerprint(last)) {
			if err := errors.Join(out.Separate(c.Out), c.print(ctx, out, found)); err != nil {
				return nil, err
			}
		}
		last = found
	}
	return last, nil
}

// await implements --wait. Progress goes to standard error, so that standard output is one diagnosis.
func (c *diagnoseCommand) await(ctx context.Context, out *printer.Printer, last []v1alpha1.DiagnosisStatus) error {
	if len(last) == 0 {
		return errors.New("there is no application to wait for")
	}
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	waiting, outcome := waiter{}, diagnose.Undecided
	var said string
	for found := range c.poll(limited, last) {
		last = found
		if outcome = waiting.judge(found, time.Now()); outcome != diagnose.Undecided {
			break
		}
		if line := progressLine(found); line != said && line != "" {
			said = line
			_, _ = fmt.Fprintln(c.ErrOut, line)
		}
	}
	if outcome == diagnose.Undecided && ctx.Err() != nil {
		return ctx.Err()
	}
	if err := c.print(ctx, out, last); err != nil || outcome == diagnose.Succeeded {
		return err
	}
	if outcome == diagnose.Undecided {
		_, _ = fmt.Fprintf(c.ErrOut, "Not Ready after %s.\n", c.timeout)
	} else {
		_, _ = fmt.Fprintln(c.ErrOut, "Stopped waiting: the cause will not clear by itself.")
	}
	return errFinding
}

// waiter remembers since when each application has had its outcome.
type waiter map[waiterKey]time.Time

type waiterKey struct {
	target  diagnose.Target
	outcome diagnose.Outcome
}

// judge returns Failed once any application has failed, and Succeeded once all have.
func (w *waiter) judge(found []v1alpha1.DiagnosisStatus, now time.Time) diagnose.Outcome {
	before, succeeded := *w, 0
	*w = waiter{}
	for i, status := range found {
		outcome, hold := diagnose.OutcomeOf(&found[i])
		key := waiterKey{diagnose.Target{Kind: status.Kind, Namespace: status.Namespace, Name: status.Name}, outcome}
		(*w)[key] = cmp.Or(before[key], now)
		switch {
		case now.Sub((*w)[key]) < hold:
		case outcome == diagnose.Failed:
			return diagnose.Failed
		case outcome == diagnose.Succeeded:
			succeeded++
		}
	}
	if succeeded > 0 && succeeded == len(found) {
		return diagnose.Succeeded
	}
	return diagnose.Undecided
}

// progressLine describes the first application that is not ready. A list has the worst one first.
func progressLine(found []v1alpha1.DiagnosisStatus) string {
	for i, status := range found {
		if outcome, _ := diagnose.OutcomeOf(&found[i]); outcome == diagnose.Succeeded {
			continue
		}
		line := "Waiting for " + status.Kind + "/" + status.Name
		if len(status.Causes) == 0 {
			return line + "."
		}
		headline, _, _ := strings.Cut(status.Causes[0].Message, "\n")
		return line + ": " + headline
	}
	return ""
}
