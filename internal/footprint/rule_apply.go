package footprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/expression"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	maxCauseLength = 300
	maxCandidates  = 8
)

// apply adds the footprint that a rule gives the object. When the rule fails, the entries before the
// failure are kept, since later entries cannot change them.
func (r *rule) apply(ctx context.Context, in *reading) {
	tree, err := treeOf(in.object)
	if err != nil {
		in.fail(err)
		return
	}
	if in.budget == nil {
		in.budget = expression.NewBudget(ctx)
		defer in.budget.Close()
	}
	spec := merge(map[string]any{}, tree["spec"])
	run := &evaluation{ctx: ctx, rule: r, in: in, origins: origins{spec: spec}, lookedUp: map[*manifest.Object]map[string]any{}}
	top := (&scope{evaluation: run}).with("object", tree).with("spec", spec).with("name", in.source.Name).declare(r.spec.Variables)

	components := map[string]int{}
	for _, pods := range r.spec.Pods {
		for entry := range top.each(pods.RulePart) {
			set := entry.podSet(pods)
			if components[set.Component]++; components[set.Component] > 1 {
				set.Component = fmt.Sprintf("%s-%d", set.Component, components[set.Component])
			}
			if run.err == nil {
				in.addPods(set)
			}
		}
	}
	top.addRefusals(r.spec.Refusals)
	top.addClaims(r.spec.Claims)
	top.addServices(r.spec.Services)
	for _, object := range r.spec.Objects {
		for entry := range top.each(object.RulePart) {
			entry.addObjects(object)
		}
	}
	if err := cmp.Or(run.err, run.warning); err != nil && !errors.Is(err, errReported) {
		in.fail(fmt.Errorf("rule %s: %s", r.name, text.Truncate(text.OneLine(err.Error()), maxCauseLength)))
	}
}

func (s *scope) podSet(pods v1alpha1.RulePods) PodSet {
	set := PodSet{
		Component: s.text(pods.Component), Count: s.count(pods.Count), CountPath: values.ParsePath(s.text(pods.CountPath)),
		PerNode: s.holds(pods.PerNode), Estimate: s.text(pods.Estimate), Selector: selectorOf(s.labels(pods.Selector)),
		Operator: &Operator{BesideHooks: int64(pods.BesideHooks), Update: pods.Update, RefusesScaleDown: pods.RefusesScaleDown},
	}
	set.Scaling = s.scaling(set.Count, pods.MaxCount)
	if pods.Bootstrap {
		set.Lifetime = Bootstrap
	}
	set.Template.Labels = s.labels(pods.Labels)
	selectBy(&set, set.Selector)

	own := map[string]any{"containers": s.containers(pods.Containers, &set), "initContainers": s.containers(pods.InitContainers, &set)}
	spec := merge(own, s.eval(pods.Spec))
	set.Template.Spec = *decodeResult[corev1.PodSpec](s, "spec", spec)
	set.ResourcePaths = s.resourcePaths(spec)

	if strategy := s.eval(pods.Rollout); strategy != nil {
		set.Strategy = decodeResult[appsv1.DeploymentStrategy](s, "rollout", strategy)
		set.Rollout = rolloutOf(*set.Strategy, set.Count)
	}
	for _, each := range pods.Claims {
		for entry := range s.each(each.RulePart) {
			if claim, sized := entry.claim(each.RuleClaim); sized {
				template := templateOf(claim)
				template.NameFormat, template.FirstOrdinal = entry.text(each.NameFormat), int64(each.FirstOrdinal)
				template.KeepsFirstSize = each.KeepsFirstSize
				set.Claims = append(set.Claims, template)
			}
		}
	}
	return set
}

// scaling is nil unless an autoscaler may raise the count.
func (s *scope) scaling(count int64, maxCount v1alpha1.Expression) *Scaling {
	if s.eval(maxCount) == nil {
		return nil
	}
	return &Scaling{Min: count, Max: max(count, s.count(maxCount))}
}

// selectBy sets the selector of a pod set, and adds its matchLabels to the pod template.
func selectBy(set *PodSet, selector *metav1.LabelSelector) {
	if set.Selector = selector; selector != nil {
		labels := map[string]string{}
		maps.Copy(labels, set.Template.Labels)
		maps.Copy(labels, selector.MatchLabels)
		set.Template.Labels = labels
	}
}

func (s *scope) labels(source v1alpha1.Expression) map[string]string {
	return decodeResult[metav1.ObjectMeta](s, "metadata", map[string]any{"labels": s.eval(source)}).Labels
}

func (s *scope) containers(containers []v1alpha1.RuleContainer, set *PodSet) []any {
	var list []any
	for _, container := range containers {
		for entry := range s.each(container.RulePart) {
			name := entry.text(container.Name)
			if entry.text(container.Estimate) != "" {
				set.EstimatedContainers = append(set.EstimatedContainers, name)
			}
			if limits := entry.eval(container.QuotaLimits); limits != nil {
				if set.Operator.QuotaLimits == nil {
					set.Operator.QuotaLimits = map[string]corev1.ResourceList{}
				}
				set.Operator.QuotaLimits[name] = decodeResult[corev1.ResourceRequirements](entry, "resources", map[string]any{"limits": limits}).Limits
			}
			list = append(list, map[string]any{"name": name, "resources": entry.eval(container.Resources)})
		}
	}
	return list
}

func (s *scope) resourcePaths(podSpec any) map[string]values.Path {
	fields, _ := podSpec.(map[string]any)
	containers, _ := fields["containers"].([]any)
	initContainers, _ := fields["initContainers"].([]any)
	paths := map[string]values.Path{}
	for _, item := range slices.Concat(containers, initContainers) {
		container, _ := item.(map[string]any)
		if path := s.origins.ofMap(container["resources"]); path != nil {
			paths[nameOf(item)] = path
		}
	}
	return paths
}

func (s *scope) claim(from v1alpha1.RuleClaim) (claim Claim, sized bool) {
	spec := s.eval(from.Spec)
	if size := s.eval(from.Size); size != nil && size != "" {
		spec = merge(spec, map[string]any{"resources": map[string]any{"requests": map[string]any{"storage": size}}})
	}
	if class := s.eval(from.StorageClass); class != nil && class != "" {
		spec = merge(spec, map[string]any{"storageClassName": class})
	}
	claim = Claim{
		Name: s.text(from.Name), Spec: *decodeResult[corev1.PersistentVolumeClaimSpec](s, "spec", spec),
		Path: s.origins.ofMap(spec), Resizes: s.holds(from.Resizes), Estimate: s.text(from.Estimate),
	}
	if from.Bootstrap {
		claim.Lifetime = Bootstrap
	}
	if len(claim.Spec.AccessModes) == 0 {
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	return claim, s.err == nil && !claim.Spec.Resources.Requests.Storage().IsZero()
}

func templateOf(claim Claim) ClaimTemplate {
	return ClaimTemplate{Name: claim.Name, Spec: claim.Spec, Path: claim.Path, Resizes: claim.Resizes, Estimate: claim.Estimate}
}

func (s *scope) addRefusals(refusals []v1alpha1.RuleRefusal) {
	for _, refusal := range refusals {
		for entry := range s.each(refusal.RulePart) {
			invalid := Invalid{
				Path: values.ParsePath(cmp.Or(entry.text(refusal.Path), "spec")), Value: entry.text(refusal.Value),
				Problem: text.OneLine(entry.text(refusal.Message)), Estimate: entry.text(refusal.Estimate), Fault: RefusedByOperator,
			}
			candidates, _ := entry.eval(refusal.Candidates).([]any)
			for _, candidate := range candidates[:min(len(candidates), maxCandidates)] {
				invalid.Candidates = append(invalid.Candidates, shorten(display(candidate)))
			}
			if s.refused++; s.err == nil && s.refused <= maxRefusals {
				s.in.refuse(invalid)
			}
		}
	}
}

func (s *scope) addClaims(claims []v1alpha1.RuleClaim) {
	for _, each := range claims {
		for entry := range s.each(each.RulePart) {
			if claim, sized := entry.claim(each); sized {
				s.in.addClaim(claim)
			}
		}
	}
}

func (s *scope) addServices(services []v1alpha1.RuleService) {
	for _, service := range services {
		for entry := range s.each(service.RulePart) {
			set := ServiceSet{
				Name: entry.text(service.Name), Count: entry.count(service.Count), Estimate: entry.text(service.Estimate),
				Spec: *decodeResult[corev1.ServiceSpec](entry, "spec", entry.eval(service.Spec)),
			}
			set.Spec.Type = cmp.Or(set.Spec.Type, corev1.ServiceTypeClusterIP)
			if len(set.Spec.Ports) == 0 {
				set.Spec.Ports = make([]corev1.ServicePort, 1)
			}
			if s.err == nil && set.Count > 0 {
				s.in.addServices(set)
			}
		}
	}
}
