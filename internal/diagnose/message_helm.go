package diagnose

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// These are the errors of Helm 3 and 4, and of the API server as Helm passes them on.

const (
	hookFix   = "Read the hook's log while it runs again."
	renderFix = "Correct the value that the chart rejects, or report the error to the chart's author."
)

var (
	// Helm 3 starts a template's error with "template: ", and Helm 4 with the file and line.
	templateError = regexp.MustCompile(`(^| )template: |/templates/\S+:\d+|executing \\?"[^"]+" at <`)
	kindNotServed = regexp.MustCompile(`no matches for kind \\?"(\w+)\\?" in version \\?"([\w./-]+)`)
	releaseRecord = regexp.MustCompile(`(?i)(sh\.helm\.release\.v1\.|(create: failed to create|update: failed to update)).*(too long|too large)`)
	invalidObject = regexp.MustCompile(`\b([A-Z]\w+)(?:\.[a-z0-9.]+)? \\?"([a-z0-9][a-z0-9.:-]*)\\?" is (?:invalid|forbidden)`)
	failedJob     = regexp.MustCompile(`Job/\S+ (status: 'Failed'|not ready\. status: Failed)|kind: Job, status: Failed`)
)

// helmFaults are tried in order, after the API server's refusals.
var helmFaults = []struct {
	code    reason.Code
	rank    rank
	phrases []string
	fix     string
}{
	{reason.RefusedBySchema, rankHelm, []string{"don't meet the specifications of the schema"}, "Correct the value that the message names."},
	{reason.HelmRenderFailed, rankHelm, []string{"chart requires kubeversion"}, "Choose a version of the chart that supports this version of Kubernetes."},
	{reason.HelmRenderFailed, rankHelm, []string{"missing in charts/ directory"}, "Package the chart with its dependencies."},
	{reason.HelmRenderFailed, rankHelm, []string{"parse error", "error converting yaml", "error parsing yaml", "error calling ", "nil pointer evaluating", "post render",
		"wrong type for value", "type mismatch on", "chart dependencies processing failed"}, renderFix},
	{reason.APIVersionNotServed, rankHelm, []string{"current release manifest contains removed kubernetes api"},
		"Ask an administrator to replace the removed API in Helm's record of the release, as helm mapkubeapis does."},
	{reason.KindNotServed, rankHelm, []string{"no matches for kind", "ensure crds are installed", "could not find the requested resource"}, "Ask an administrator to install the operator that serves that kind."},
	{reason.APIUnavailable, rankHelm, []string{"cluster unreachable", "complete list of server apis", "currently unable to handle the request"},
		"Ask an administrator to repair the API server that the message names."},
	{reason.HelmForbidden, rankHelm, []string{"is forbidden: user ", "permissions not currently held"},
		"Ask an administrator to grant the release's service account that permission, or turn off the part of the chart that needs it."},
	{reason.OwnershipConflict, rankHelm, []string{"conflict occurred while applying", "conflict with \"", "conflicts with \""},
		"Take that field out of the chart, or stop the other manager from setting it."},
	{reason.OwnershipConflict, rankHelm, []string{"invalid ownership metadata", "cannot be imported", "already exists"},
		"Choose another name, or remove the other owner's object."},
	{reason.FieldImmutable, rankHelm, []string{" immutable", "updates to statefulset spec for fields", "can not be less than", "only dynamically provisioned pvc can be resized",
		"may not change once set", "cannot change roleref", "pod updates may not change", "forbidden: updates to "},
		"Put the old value back, or delete the object so that it is made anew."},
	{reason.RefusedAsInvalid, rankHelm, []string{"provided port is already allocated"}, "Choose another node port, or leave it out so that a free one is assigned."},
	{reason.RefusedAsInvalid, rankHelm, []string{"may not be specified when strategy"}, "Remove spec.strategy.rollingUpdate from the stored Deployment, or keep its strategy."},
	{reason.RefusedAsInvalid, rankHelm, []string{"metadata.annotations: too long"}, "Move the large annotation's content out of the object's metadata."},
	{reason.RefusedAsInvalid, rankHelm, []string{"status.storedversions"},
		"Ask an administrator to migrate the stored objects to a version that the new CRD has, and to take the old one out of its status.storedVersions."},
	{reason.RefusedAsInvalid, rankHelm, []string{" is invalid", "error validating data", "quantities must match", "failed to create typed patch object", "cannot be handled as a",
		"strict decoding error", "invalid release name", "unable to decode", "resource name may not be empty", "invalid resource name"}, "Correct the value that the message names."},
	{reason.ReleaseLocked, rankHelm, []string{"another operation (install/upgrade/rollback) is in progress", "has no deployed releases", "cannot re-use a name", "cannot reuse a name",
		"unable to determine state for release"},
		"Ask an administrator to remove Helm's unfinished record of the release."},
	// These can interrupt a wait for pods that have a fault of their own, so they rank below it.
	{reason.APIUnavailable, rankUnspecific, []string{"dial tcp", "client connection lost", "tls handshake timeout", "failed to query with labels"},
		"Ask an administrator to check the API server that the release installs into, and Flux's way to it."},
	{reason.HelmFailed, rankUnspecific, []string{"etcdserver: leader changed", "etcdserver: request timed out", "etcdserver: no leader", "database space exceeded",
		"request did not complete within", "server sent goaway"},
		"The fault is the control plane's, not the application's: have Flux try again, and ask an administrator to check etcd if it recurs."},
	{reason.HookFailed, rankUnspecific, []string{"backofflimitexceeded", "test failed"}, hookFix},
}

// helmAdvice is for the errors that have no code of their own.
var helmAdvice = []advice{
	{[]string{`jobs.batch "`}, "The Job was deleted while Helm waited for it: raise or remove its ttlSecondsAfterFinished."},
	{[]string{"because it is being terminated"}, "Wait until the namespace is gone, and create it anew."},
	{[]string{`namespaces "`}, "Create the namespace, or set spec.install.createNamespace."},
	{[]string{"$setelementorder"}, "A list, usually env, has one name twice: remove the duplicate from the values, and from the stored object."},
	{[]string{"the object has been modified"}, "Something else wrote the object at the same moment: have Flux try again."},
	{[]string{"range is full"}, "The cluster has no free node port or Service address: ask an administrator to free one, or to widen the range."},
	{[]string{"too large"}, "Make the object smaller: the API server stores at most 1.5 MiB."},
}

// timedOut says whether Helm stopped waiting for objects. Its client's rate limiter may notice the deadline first.
func timedOut(message string) bool {
	return containsAny(message, "deadline exceeded", "exceed context deadline", "timed out waiting", "timeout waiting", "stalled resources",
		"not ready. status: ", "resource not ready", "still exists")
}

var hookWord = regexp.MustCompile(`\b[Hh]ook `)

func inHook(message string) bool {
	return containsAny(message, "failed pre-", "failed post-", "hooks failed") || hookWord.MatchString(message)
}

// helmError returns nil for an error that it does not know.
func helmError(prefix string, it *item, message string) *fault {
	f := &fault{rank: rankHelm, edit: true, headline: prefix + because(message)}
	// A message from a chart's fail or required can contain anything, so nothing else is looked for in it.
	if containsAny(message, "execution error ") || templateError.MatchString(message) && !invalidObject.MatchString(message) {
		f.code, f.fix = reason.HelmRenderFailed, renderFix
		return f
	}
	if refused := refusal(prefix, it.title(), message); refused != nil {
		if refused.rank = rankHelm; timedOut(message) && refused.code != reason.WebhookUnreachable {
			refused.rank = rankUnspecific
		}
		return refused
	}
	if releaseRecord.MatchString(message) {
		f.code, f.edit = reason.ReleaseRecordRefused, false
		f.fix = "Helm stores the chart's files and manifests in one Secret of at most 1 MiB: leave files out with .helmignore, or split the chart."
		return f
	}
	for _, pattern := range helmFaults {
		if containsAny(" "+message, pattern.phrases...) {
			f.code, f.rank, f.fix = pattern.code, pattern.rank, pattern.fix
			switch f.code {
			case reason.KindNotServed:
				explainVersion(f, message)
			case reason.RefusedBySchema:
				if containsAny(message, `get "http`, `failing loading "http`) {
					f.fix = "The chart's schema refers to one that Flux cannot download: choose a version of the chart that includes it, or set disableSchemaValidation."
				}
			case reason.OwnershipConflict:
				if inHook(message) {
					f.fix = "Delete what the hook's last run left, and give the hook the delete policy before-hook-creation."
				}
			case reason.FieldImmutable:
				explainImmutable(f, it, message)
			}
			return f
		}
	}
	return nil
}

// explainVersion changes the code and fix if the missing API is built into Kubernetes, since no operator
// can install it.
func explainVersion(f *fault, message string) {
	match := kindNotServed.FindStringSubmatch(message)
	if match == nil {
		return
	}
	version, _ := schema.ParseGroupVersion(match[2])
	if scheme.Scheme.IsGroupRegistered(version.Group) || version.Group == "apiextensions.k8s.io" || version.Group == "apiregistration.k8s.io" {
		f.code = reason.APIVersionNotServed
		f.fix = fmt.Sprintf("This version of Kubernetes has no %s in %s: choose a version of the chart that does not use it.", match[1], match[2])
	}
}

// explainImmutable sets a fix that replaces the object without losing data.
func explainImmutable(f *fault, release *item, message string) {
	match := invalidObject.FindStringSubmatch(message)
	if match != nil && match[1] == cluster.ClaimKind.Kind || containsAny(message, "only dynamically provisioned pvc") {
		f.fix = "Put the old value back: a claim can only grow, and only where its class allows. For anything else, copy the data to a new claim."
		return
	}
	if match == nil {
		return
	}
	kind, name := match[1], match[2]
	var object *item
	for _, child := range release.children {
		if child.Kind == kind && child.Meta.Name == name {
			object = child
		}
	}
	switch {
	case kind == statefulSetKind.Kind:
		f.fix = "Put the old value back, or delete StatefulSet " + name + " with --cascade=orphan, which keeps its pods and claims, so that it is made anew."
		if object != nil {
			f.command = kubectl(object, "delete", "statefulset/"+name, "--cascade=orphan")
		}
	case kind == jobKind.Kind && object != nil:
		f.fix = "Delete Job " + name + " so that it is made anew, or make it a hook, which each upgrade replaces."
		f.command = kubectl(object, "delete", strings.ToLower(kind)+"/"+name)
	}
}
