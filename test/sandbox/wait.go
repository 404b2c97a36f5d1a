package sandbox

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"
)

// Patience is how long Poll waits. It is generous because only a failure uses it up.
const Patience = 2 * time.Minute

type finalError struct{ error }

// GiveUp marks an error that waiting will not cure.
func GiveUp(err error) error { return finalError{err} }

// Poll calls check until it returns nil, and otherwise returns its last error.
func Poll(check func() error) error { return PollFor(Patience, check) }

// PollFor is Poll with a time limit of the caller's.
func PollFor(limit time.Duration, check func() error) error {
	deadline := time.Now().Add(limit)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil || errors.As(err, &finalError{}) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", limit, err)
		}
		time.Sleep(pause)
	}
}

// Eventually fails the test unless check returns nil in time.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	Must(t, Poll(check))
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var probeClient = &http.Client{Timeout: 5 * time.Second}

func answers(client *http.Client, url string) func() error {
	return func() error {
		response, err := client.Get(url)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answered %s", url, response.Status)
		}
		return nil
	}
}
