package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A container whose image cannot be pulled is ImagePullFailed, init container or not. While the
// kubelet backs off, the registry's answer may be in an event only.

var pullReasons = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName",
	"ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed"}

// pullFaults are tried in order: a rate limit or a denial may also say "not found".
var pullFaults = []struct {
	code    reason.Code
	phrases []string
	why     string
	fix     string
}{
	{reason.ImageNameInvalid, []string{"invalidimagename", "invalid reference format", "couldn't parse image"},
		"its name is not valid", "Correct the image's name."},
	{reason.PullRateLimited, []string{"toomanyrequests", "too many requests", "rate limit", "rate exceeded", "qps exceeded"},
		"the registry is limiting pulls", "Wait for the limit to pass, pull with credentials, or use a mirror."},
	{reason.PullDiskFull, []string{"no space left"},
		"its node's disk is full", "Ask an administrator to free space on the node."},
	{reason.PullDenied, []string{"unauthorized", "denied", "forbidden", "authentication required", "authorization failed", "no basic auth", "insufficient_scope"},
		"the registry denied access", "Give the pod a pull secret that the registry accepts, and check the image's name."},
	{reason.PullUnreachable, []string{"no such host", "i/o timeout", "connection refused", "connection reset", "x509", "tls", "unreachable", "deadline exceeded", "server misbehaving", "registryunavailable", "service unavailable", "bad gateway", "http response to https"},
		"the registry cannot be reached", "Check the registry's name, or ask an administrator to check that nodes reach and trust it."},
	{reason.PullNotFound, []string{"not found", "notfound", "manifest unknown", "name unknown", "no match for platform", "no matching manifest", "does not exist", "errimageneverpull"},
		"it was not found", "Correct the image's name or tag, or push the image."},
}

func imagePullFailed(x *explainer, it *item, c container) *fault {
	waiting := c.waiting()
	if !slices.Contains(pullReasons, waiting.Reason) {
		return nil
	}
	f := &fault{code: reason.PullFailed, rank: rankImage, edit: true, evidence: []string{c.waitingEvidence(it)},
		fix: "Check the image's name and tag, and the pod's pull secrets."}
	message := waiting.Message
	if rest, backingOff := strings.CutPrefix(message, "Back-off pulling image"); backingOff {
		_, message, _ = strings.Cut(rest, `": `)
	}
	failed := it.lastEvent(func(e *event) bool {
		return e.warning && c.concerns(e) && containsAny(e.message, "failed to pull") && (e.fieldPath != "" || !namesOtherImage(it, c, e.message))
	})
	if failed != nil {
		f.evidence = append(f.evidence, failed.evidence(it))
		if message == "" {
			message = strings.TrimPrefix(failed.message, fmt.Sprintf("Failed to pull image %q: ", c.image()))
		}
	}
	why := ""
	// The image's name is removed, since it may contain a word such as tls.
	words := waiting.Reason + " " + withoutImage(message, c.image())
	for _, pattern := range pullFaults {
		if containsAny(words, pattern.phrases...) {
			f.code, f.fix, why = pattern.code, pattern.fix, ", as "+pattern.why
			break
		}
	}
	f.headline = fmt.Sprintf("%s cannot pull image %s%s%s", c.title(it), c.image(), why, because(strings.TrimPrefix(message, "ErrImagePull: ")))
	if e := x.activeEvent(it, withReason("FailedToRetrieveImagePullSecret")); e != nil {
		f.details, f.evidence = append(f.details, quote(e.message)+"."), append(f.evidence, e.evidence(it))
	}
	return f
}

func withoutImage(message, image string) string {
	for part := range strings.FieldsFuncSeq(image, func(r rune) bool { return r == '/' || r == ':' || r == '@' }) {
		for _, before := range []string{"/", `"`} {
			message = strings.ReplaceAll(message, before+part, before)
		}
	}
	return message
}

func namesOtherImage(it *item, own container, message string) bool {
	return !strings.Contains(message, `"`+own.image()+`"`) && slices.ContainsFunc(containersOf(it.pod()), func(other container) bool {
		return strings.Contains(message, `"`+other.image()+`"`)
	})
}
