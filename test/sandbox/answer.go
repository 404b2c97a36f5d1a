package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

// Answer is what the API server's webhooks said to a write.
type Answer struct {
	// Denial is the webhook's message, or empty when the write was let through.
	Denial   string
	Causes   []metav1.StatusCause
	Warnings []string
}

// ReadAnswer takes the results of Submit or DryRun. An error that is not a denial stays an error.
func ReadAnswer(warnings []string, err error) (Answer, error) {
	answer := Answer{Warnings: warnings}
	var refusal *apierrors.StatusError
	if !errors.As(err, &refusal) {
		return answer, err
	}
	_, denial, found := strings.Cut(refusal.ErrStatus.Message, " denied the request: ")
	if !found {
		return answer, err
	}
	answer.Denial = denial
	if details := refusal.ErrStatus.Details; details != nil {
		answer.Causes = details.Causes
	}
	return answer, nil
}

// Preview is the answer to a dry run, less Headroom's warning about dry runs.
func (u *User) Preview(manifests string) (Answer, error) {
	warnings, err := u.DryRun(manifests)
	return ReadAnswer(slices.DeleteFunc(warnings, func(warning string) bool { return strings.Contains(warning, "--dry-run=server") }), err)
}

// AwaitAnswer repeats Preview until it gives a verdict, as it will once Headroom's caches have seen
// what the caller has just changed.
func (u *User) AwaitAnswer(manifests string, verdict v1alpha1.Verdict, says ...string) error {
	return Poll(func() error {
		answer, err := u.Preview(manifests)
		if err != nil {
			return err
		}
		return answer.Check(verdict, says...)
	})
}

// Verdict reads the answer as Headroom meant it.
func (a Answer) Verdict() v1alpha1.Verdict {
	switch {
	case a.Denial != "":
		return v1alpha1.VerdictDeny
	case len(a.Warnings) > 0:
		return v1alpha1.VerdictWarn
	default:
		return v1alpha1.VerdictAllow
	}
}

// String is the denial and the warnings, a line or more each.
func (a Answer) String() string {
	return strings.TrimSpace(strings.Join(append([]string{a.Denial}, a.Warnings...), "\n"))
}

// Check returns an error unless the answer has the verdict and contains each text.
func (a Answer) Check(verdict v1alpha1.Verdict, says ...string) error {
	if a.Verdict() != verdict {
		return fmt.Errorf("want %s, got %s: %s", verdict, a.Verdict(), a)
	}
	return SaysAll(a.String(), says...)
}

// SaysAll returns an error unless the text contains each part.
func SaysAll(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("want %q in: %s", part, text)
		}
	}
	return nil
}
