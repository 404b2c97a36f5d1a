package capacity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/values"
)

// partsAt lists the charges that make up a row's use at a stage, the largest first.
func partsAt(r *quotaRow, charges []charge, at stage) []*charge {
	var parts []*charge
	for i := range charges {
		if c := &charges[i]; r.charges(c) && (c.stage == at || (isSteady(c) && at.lifetime != footprint.PreHook)) {
			parts = append(parts, c)
		}
	}
	slices.SortStableFunc(parts, func(a, b *charge) int {
		most := b.total(r.key)
		return most.Cmp(a.total(r.key))
	})
	return parts
}

// blameFor locates the value behind the largest part.
func blameFor(key corev1.ResourceName, parts []*charge) (source footprint.Ref, path values.Path, subject string) {
	largest := parts[0]
	switch which, name := splitKey(key); {
	case largest.set != nil && name == corev1.ResourcePods:
		path = largest.set.CountPath
	case largest.set != nil:
		path = largest.set.blame(which, name)
	case largest.claims != nil && largest.claims.path != nil && name == corev1.ResourceStorage:
		path = largest.claims.path.Join(sizeField)
	}
	if slices.ContainsFunc(parts, func(c *charge) bool { return c.source != largest.source }) {
		return largest.source, path, "The order"
	}
	return largest.source, path, subjectOf(largest.source)
}

// item is one entry of a breakdown: "redis 3 × 2Gi".
type item struct {
	label, note string
	count       int64
	each        resource.Quantity
}

var stageNotes = map[footprint.Lifetime]string{
	footprint.Periodic:  "on a schedule",
	footprint.PreHook:   "hook",
	footprint.PostHook:  "hook",
	footprint.Bootstrap: "at start-up",
}

// breakdown says what a use is made of, and which values a LimitRange supplied.
func breakdown(key corev1.ResourceName, parts []*charge) []string {
	which, name := splitKey(key)
	var (
		items []item
		lines []string
	)
	for _, c := range parts[:min(len(parts), mostListed*mostListed)] {
		for _, it := range c.items(key) {
			if at := slices.IndexFunc(items, func(o item) bool { return o.label == it.label && o.note == it.note && o.each.Equal(it.each) }); at >= 0 {
				items[at].count += it.count
			} else {
				items = append(items, it)
			}
		}
		if c.set != nil {
			lines = append(lines, c.set.suppliedLines(which, name)...)
		}
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	lines = lines[:min(len(lines), mostListed)]
	if len(items) == 1 && items[0].count == 1 && items[0].note == "" {
		return lines
	}
	slices.SortStableFunc(items, func(a, b item) int {
		most := product(b.each, b.count)
		return most.Cmp(product(a.each, a.count))
	})
	var entries []string
	for _, it := range items[:min(len(items), mostListed)] {
		entries = append(entries, it.text(name))
	}
	if len(items) > mostListed {
		entries = append(entries, "and more")
	}
	return append([]string{strings.Join(entries, ", ")}, lines...)
}

func (it item) text(name corev1.ResourceName) string {
	entry := fmt.Sprintf("%s %d × %s", it.label, it.count, quantity.FormatUp(name, it.each))
	if it.each.Equal(number(1)) && finding.CountsObjects(name) {
		entry = fmt.Sprintf("%s × %d", it.label, it.count)
	}
	if it.note != "" {
		entry += " (" + it.note + ")"
	}
	return entry
}

// items splits a pod by container where the containers that run together add up to it.
func (c *charge) items(key corev1.ResourceName) []item {
	whole := item{label: cmp.Or(c.label, c.source.Name), note: stageNotes[c.stage.lifetime], count: c.count, each: c.unit(key)}
	which, name := splitKey(key)
	if c.set == nil || name == corev1.ResourcePods {
		return []item{whole}
	}
	var (
		items []item
		total resource.Quantity
	)
	add := func(label string, each resource.Quantity) {
		if positive(each) {
			items = append(items, item{label, whole.note, c.count, each})
			total.Add(each)
		}
	}
	spec := &c.set.pod.Spec
	for i, container := range containersOf(spec) {
		switch amount := which.of(&container.Resources)[name]; {
		case i == 0:
			add(whole.label, amount)
		case i < len(spec.Containers) || isSidecar(container):
			add(container.Name, amount)
		}
	}
	add("runtime overhead", spec.Overhead[name])
	if total.Equal(whole.each) {
		return items
	}
	var (
		starter string
		most    resource.Quantity
	)
	for i := range spec.InitContainers {
		init := &spec.InitContainers[i]
		if amount := which.of(&init.Resources)[name]; !isSidecar(init) && exceeds(amount, most) {
			starter, most = init.Name, amount
		}
	}
	if spec.Resources == nil && starter != "" {
		whole.note = strings.TrimPrefix(whole.note+", init container "+starter, ", ")
	}
	return []item{whole}
}

func isSidecar(init *corev1.Container) bool {
	return init.RestartPolicy != nil && *init.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// suppliedLines names the LimitRange behind each value of one kind that the manifest does not hold.
func (a *admitted) suppliedLines(which side, name corev1.ResourceName) []string {
	var lines []string
	for _, c := range containersOf(&a.pod.Spec) {
		if limitRange := a.supplied[resourceField{c.Name, which, name}]; limitRange != "" {
			lines = append(lines, fmt.Sprintf("LimitRange %s gives container %s its %s %s of %s",
				limitRange, c.Name, finding.Noun(name), which.noun(), quantity.FormatUp(name, which.of(&c.Resources)[name])))
		}
	}
	return lines
}
