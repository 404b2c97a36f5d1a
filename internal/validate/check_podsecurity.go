package validate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"k8s.io/utils/ptr"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A pod must meet the Pod Security level that its namespace enforces, as judged by the admission plugin's own checks.
// The warn and audit modes reject nothing. The kubelet also refuses to run a container as UID 0 with runAsNonRoot.
var podSecurityCheck = check{run: checkPodSecurity}

var podSecurity = sync.OnceValue(func() policy.Evaluator {
	evaluator, _ := policy.NewEvaluator(policy.DefaultChecks(), nil) // It fails only on a malformed check.
	return evaluator
})

func checkPodSecurity(_ context.Context, order *Order, object *Object) []fault {
	if object.pods == nil || object.pods.idle {
		return nil
	}
	return append(order.levelViolations(object), rootContainers(object.pods)...)
}

func (o *Order) levelViolations(object *Object) []fault {
	namespace := o.View.Namespace(object.Meta.Namespace)
	if namespace == nil || namespace.Labels[api.EnforceLevelLabel] == "" {
		return nil
	}
	policies, malformed := api.PolicyToEvaluate(namespace.Labels, api.Policy{Enforce: api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}})
	enforced := policies.Enforce
	if len(malformed) > 0 || enforced.Level == api.LevelPrivileged {
		return nil
	}
	// A cluster cannot enforce a policy version newer than its own, so "latest" means the cluster's version.
	if own := api.MajorMinorVersion(1, o.minor()); own.Older(enforced.Version) {
		enforced.Version = own
	}
	spec := object.pods.template.Spec
	spec.Volumes = slices.DeleteFunc(slices.Clone(spec.Volumes), func(volume corev1.Volume) bool {
		// A volume without a source becomes an emptyDir, which every level allows.
		return countSet(&volume.VolumeSource) == 0
	})
	result := policy.AggregateCheckResults(podSecurity().EvaluatePod(enforced, &object.pods.template.ObjectMeta, &spec))
	if result.Allowed {
		return nil
	}
	f := fault{
		code: reason.PodSecurityViolated, path: object.pods.path, ofPods: true, aspects: result.ForbiddenReasons,
		statement: fmt.Sprintf("would have its pods refused: namespace %s enforces Pod Security level %s, which they break (%s)",
			namespace.Name, enforced.Level, strings.Join(result.ForbiddenReasons, ", ")),
		remedy: "change the pod to meet the level", ask: "to lower " + api.EnforceLevelLabel + " on the namespace",
	}
	for i, detail := range result.ForbiddenDetails {
		f.details = append(f.details, result.ForbiddenReasons[i]+": "+detail)
	}
	return []fault{f}
}

func rootContainers(p *pods) (faults []fault) {
	spec := &p.template.Spec
	pod := ptr.Deref(spec.SecurityContext, corev1.PodSecurityContext{})
	for i, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for j := range containers {
			own := ptr.Deref(containers[j].SecurityContext, corev1.SecurityContext{})
			user := cmp.Or(own.RunAsUser, pod.RunAsUser)
			if user == nil || *user != 0 || !ptr.Deref(cmp.Or(own.RunAsNonRoot, pod.RunAsNonRoot), false) {
				continue
			}
			path := p.path
			if own.RunAsUser != nil {
				path = path.Child([]string{"initContainers", "containers"}[i]).Index(j)
			}
			faults = append(faults, fault{
				code: reason.RunsAsRoot, path: path.Child("securityContext", "runAsUser"), ofPods: true, problem: containers[j].Name,
				statement: "would never start: container " + containers[j].Name + " has runAsUser 0 under runAsNonRoot",
				remedy:    "give the container another user, or runAsNonRoot: false",
			})
		}
	}
	return faults
}
