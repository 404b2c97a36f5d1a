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
	{reason.PullWrongPlatform, []string{"no match for platform", "no matching manifest", "no image found in manifest list", "no image found in image index"},
		"it is not built for the node's platform", "Use an image that is built for the nodes' architecture."},
	{reason.PullNotFound, []string{"errimageneverpull"},
		"it is not on the node and its pull policy is Never", "Set imagePullPolicy to IfNotPresent, or load the image on the node."},
	{reason.ImageNameInvalid, []string{"short name mode is enforcing", "short-name "},
		"its name has no registry", "Write the image's full name, with its registry."},
	{reason.PullFailed, []string{"schema 1", "schema1", "manifest.v1+", "signaturevalidationfailed", "source image rejected"},
		"the runtime does not accept it", "Use an image in a current format, with the signature that the node asks for."},
	// A layer that the node lost or may not write is also "not found" or "denied".
	{reason.PullFailed, []string{"failed to extract layer", "failed to register layer", "from content store", "unexpected commit", "failed size validation"},
		"its node cannot unpack it", "Ask an administrator to remove the image from the node and check its disk. If every node fails, rebuild the image."},
	{reason.PullDenied, []string{"unauthorized", "denied", "forbidden", "authentication required", "authorization failed", "no basic auth", "insufficient_scope"},
		"the registry denied access", "Give the pod a pull secret that the registry accepts, and check the image's name."},
	{reason.PullUnreachable, []string{"no such host", "i/o timeout", "connection refused", "connection reset", "x509", "tls", "unreachable", "deadline exceeded", "server misbehaving", "registryunavailable", "service unavailable", "bad gateway", "http response to https"},
		"the registry cannot be reached", "Check the registry's name, or ask an administrator to check that nodes reach and trust it."},
	{reason.PullUnreachable, []string{": eof", "unexpected eof", "context canceled", "internal server error", "gateway timeout", "gateway time-out", "no route to host"},
		"the transfer broke off", "Ask an administrator to check the registry, and any mirror or proxy on the way to it."},
	{reason.PullNotFound, []string{"not found", "notfound", "manifest unknown", "name unknown", "does not exist"},
		"it was not found", "Correct the image's name or tag, or push the image."},
}

func imagePullFailed(x *explainer, it *item, c container) *fault {
	waiting := c.waiting()
	if !slices.Contains(pullReasons, waiting.Reason) {
		return nil
	}
	evidence := []string{c.waitingEvidence(it)}
	message := waiting.Message
	if rest, backingOff := strings.CutPrefix(message, "Back-off pulling image"); backingOff {
		_, message, _ = strings.Cut(rest, `": `)
	}
	failed := it.lastEvent(func(e *event) bool {
		return e.warning && c.concerns(e) && containsAny(e.message, "failed to pull") && (e.fieldPath != "" || !namesOtherImage(it, c, e.message))
	})
	if failed != nil {
		evidence = append(evidence, failed.evidence(it))
		if message == "" {
			message = strings.TrimPrefix(failed.message, fmt.Sprintf("Failed to pull image %q: ", c.image()))
		}
	}
	f := pullFault(c.title(it), c.image(), waiting.Reason, message).with(evidence...)
	if f.code == reason.PullWrongPlatform {
		f.fix = architectureFix(x, it)
	}
	if e := x.activeEvent(it, withReason("FailedToRetrieveImagePullSecret")); e != nil {
		f.details, f.evidence = append(f.details, quote(e.message)+"."), append(f.evidence, e.evidence(it))
	}
	return f
}

// pullFault words a failed pull from the kubelet's reason and the registry's answer.
func pullFault(subject, image, kubeletReason, message string) *fault {
	f := &fault{code: reason.PullFailed, rank: rankImage, edit: true, fix: "Check the image's name and tag, and the pod's pull secrets."}
	why := ""
	// The image's name is removed, since it may contain a word such as tls.
	words := kubeletReason + " " + withoutImage(message, image)
	for _, pattern := range pullFaults {
		if containsAny(words, pattern.phrases...) {
			f.code, f.fix, why = pattern.code, pattern.fix, ", as "+pattern.why
			break
		}
	}
	f.headline = fmt.Sprintf("%s cannot pull image %s%s%s", subject, image, why, because(strings.TrimPrefix(message, "ErrImagePull: ")))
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
