package cluster

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Resources is a ResourceList as the scheduler counts it: CPU in thousandths, all else in whole
// units, rounded up. It is a value: no method changes its receiver.
type Resources struct {
	CPU, Memory, EphemeralStorage, Pods int64
	// Extended holds every other resource, hugepages included, sorted by name and without zeros.
	Extended []Amount
}

// Amount is how much there is of one extended resource.
type Amount struct {
	Name  corev1.ResourceName
	Value int64
}

// NewResources converts a list. Amounts beyond int64 saturate.
func NewResources(list corev1.ResourceList) Resources {
	var r Resources
	for name, quantity := range list {
		switch name {
		case corev1.ResourceCPU:
			r.CPU = scaled(quantity, resource.Milli, math.MaxInt64/1000)
		case corev1.ResourceMemory:
			r.Memory = scaled(quantity, 0, math.MaxInt64)
		case corev1.ResourceEphemeralStorage:
			r.EphemeralStorage = scaled(quantity, 0, math.MaxInt64)
		case corev1.ResourcePods:
			r.Pods = scaled(quantity, 0, math.MaxInt64)
		default:
			if !quantity.IsZero() {
				r.Extended = append(r.Extended, Amount{name, scaled(quantity, 0, math.MaxInt64)})
			}
		}
	}
	slices.SortFunc(r.Extended, func(a, b Amount) int { return cmp.Compare(a.Name, b.Name) })
	return r
}

func scaled(quantity resource.Quantity, scale resource.Scale, most int64) int64 {
	if quantity.AsApproximateFloat64() >= float64(most) {
		return math.MaxInt64
	}
	return quantity.ScaledValue(scale)
}

// Get is 0 for a resource that is not listed.
func (r Resources) Get(name corev1.ResourceName) int64 {
	switch name {
	case corev1.ResourceCPU:
		return r.CPU
	case corev1.ResourceMemory:
		return r.Memory
	case corev1.ResourceEphemeralStorage:
		return r.EphemeralStorage
	case corev1.ResourcePods:
		return r.Pods
	}
	for _, amount := range r.Extended {
		if amount.Name == name {
			return amount.Value
		}
	}
	return 0
}

// All yields the amounts that are not zero, in a fixed order.
func (r Resources) All() iter.Seq2[corev1.ResourceName, int64] {
	return func(yield func(corev1.ResourceName, int64) bool) {
		standard := [...]Amount{
			{corev1.ResourceCPU, r.CPU}, {corev1.ResourceMemory, r.Memory},
			{corev1.ResourceEphemeralStorage, r.EphemeralStorage}, {corev1.ResourcePods, r.Pods},
		}
		for _, amounts := range [...][]Amount{standard[:], r.Extended} {
			for _, amount := range amounts {
				if amount.Value != 0 && !yield(amount.Name, amount.Value) {
					return
				}
			}
		}
	}
}

// List converts the amounts that are not zero back to quantities.
func (r Resources) List() corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, value := range r.All() {
		switch {
		case name == corev1.ResourceCPU:
			list[name] = *resource.NewMilliQuantity(value, resource.DecimalSI)
		case name == corev1.ResourceMemory, name == corev1.ResourceEphemeralStorage,
			strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix):
			list[name] = *resource.NewQuantity(value, resource.BinarySI)
		default:
			list[name] = *resource.NewQuantity(value, resource.DecimalSI)
		}
	}
	return list
}

// Add returns the sum, which saturates.
func (r Resources) Add(other Resources) Resources { return r.combine(other, 1) }

// Sub returns the difference, which may be negative.
func (r Resources) Sub(other Resources) Resources { return r.combine(other, -1) }

func (r Resources) combine(other Resources, sign int64) Resources {
	r.CPU = saturatingSum(r.CPU, sign*other.CPU)
	r.Memory = saturatingSum(r.Memory, sign*other.Memory)
	r.EphemeralStorage = saturatingSum(r.EphemeralStorage, sign*other.EphemeralStorage)
	r.Pods = saturatingSum(r.Pods, sign*other.Pods)
	if len(other.Extended) == 0 {
		return r
	}
	extended := slices.Clone(r.Extended)
	for _, amount := range other.Extended {
		at, found := slices.BinarySearchFunc(extended, amount.Name, func(a Amount, name corev1.ResourceName) int {
			return cmp.Compare(a.Name, name)
		})
		if !found {
			extended = slices.Insert(extended, at, Amount{Name: amount.Name})
		}
		extended[at].Value = saturatingSum(extended[at].Value, sign*amount.Value)
	}
	r.Extended = slices.DeleteFunc(extended, func(a Amount) bool { return a.Value == 0 })
	return r
}

func saturatingSum(a, b int64) int64 {
	switch sum := a + b; {
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return math.MinInt64
	default:
		return sum
	}
}

// identity builds a string that is equal for equal values.
type identity []byte

func (id identity) text(s string) identity { return append(id.number(int64(len(s))), s...) }

func (id identity) number(n int64) identity { return binary.AppendVarint(id, n) }

func (id identity) flags(flags ...bool) identity {
	for _, set := range flags {
		if set {
			id = append(id, 1)
		} else {
			id = append(id, 0)
		}
	}
	return id
}

func (id identity) resources(r Resources) identity {
	for name, value := range r.All() {
		id = id.text(string(name)).number(value)
	}
	return id.text("")
}
