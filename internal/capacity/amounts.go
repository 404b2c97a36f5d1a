package capacity

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/footprint"
)

// mostListed bounds the items of one list in a message.
const mostListed = 8

// The arithmetic is exact at any size, and never changes an argument, which may be shared.

func number(n int64) resource.Quantity { return *resource.NewQuantity(n, resource.DecimalSI) }

func sum(amounts ...resource.Quantity) resource.Quantity {
	var total resource.Quantity
	for _, amount := range amounts {
		total.Add(amount)
	}
	return total
}

func difference(from resource.Quantity, amounts ...resource.Quantity) resource.Quantity {
	rest := from.DeepCopy()
	rest.Sub(sum(amounts...))
	return rest
}

func product(amount resource.Quantity, n int64) resource.Quantity {
	total := amount.DeepCopy()
	total.Mul(n)
	return total
}

func exceeds(a, b resource.Quantity) bool { return a.Cmp(b) > 0 }

func positive(amount resource.Quantity) bool { return amount.Sign() > 0 }

func greater(a, b resource.Quantity) resource.Quantity {
	if exceeds(b, a) {
		return b
	}
	return a
}

func lesser(a, b resource.Quantity) resource.Quantity {
	if exceeds(a, b) {
		return b
	}
	return a
}

func atLeastZero(amount resource.Quantity) resource.Quantity {
	return greater(amount, resource.Quantity{})
}

// gap is a minus b, as a finding's Excess.
func gap(a, b resource.Quantity) float64 {
	rest := difference(a, b)
	return rest.AsApproximateFloat64()
}

// quantityOf converts an amount of cluster.Resources.
func quantityOf(name corev1.ResourceName, amount int64) resource.Quantity {
	if name == corev1.ResourceCPU {
		return *resource.NewMilliQuantity(amount, resource.DecimalSI)
	}
	return number(amount)
}

func subjectOf(source footprint.Ref) string { return source.Kind + " " + source.Name }
