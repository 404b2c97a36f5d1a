package web

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/quantity"
)

// A bar shows the use of one quota key. Its width stands for the hard limit or the total demand, whichever is larger.
type bar struct {
	Quota string `json:"quota"`
	Key   string `json:"key"`
	Hard  string `json:"hard"`
	// Left is how much remains or, when Over is set, how much is missing.
	Left string `json:"left"`
	Over bool   `json:"over"`
	// Limit is where the limit falls, as a share of the width.
	Limit float64 `json:"limit"`
	Parts []part  `json:"parts"`
}

type part struct {
	// Role is used, pending, order or freed.
	Role   string  `json:"role"`
	Label  string  `json:"label"`
	Amount string  `json:"amount"`
	Share  float64 `json:"share"`
}

type portion struct {
	role, label string
	amount      resource.Quantity
}

// barsOf returns a bar for each quota key, the fullest first.
func barsOf(result v1alpha1.Result) []bar {
	bars := make([]bar, 0, len(result.Quotas))
	for _, use := range result.Quotas {
		bars = append(bars, barOf(use, result.Components))
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Or(cmp.Compare(a.Limit, b.Limit), cmp.Compare(b.filled(), a.filled())) })
	return bars
}

func (b bar) filled() (share float64) {
	for _, part := range b.Parts {
		share += part.Share
	}
	return share
}

func barOf(use v1alpha1.QuotaUse, components []v1alpha1.Component) bar {
	key, hard, left := corev1.ResourceName(use.Key), amountOf(use.Hard), amountOf(use.Left)
	drawn := bar{Quota: use.Quota, Key: use.Key, Hard: quantity.Format(key, hard), Left: quantity.Format(key, left), Parts: []part{}}
	if drawn.Over = left.Sign() < 0; drawn.Over {
		left.Neg()
		drawn.Left = quantity.FormatUp(key, left)
	}
	portions := slices.DeleteFunc(portionsOf(use, components), func(p portion) bool { return p.amount.Sign() <= 0 })
	var demand resource.Quantity
	for _, portion := range portions {
		demand.Add(portion.amount)
	}
	width := max(hard.AsApproximateFloat64(), demand.AsApproximateFloat64())
	if width <= 0 {
		drawn.Limit = 1
		return drawn
	}
	drawn.Limit = hard.AsApproximateFloat64() / width
	for _, p := range portions {
		drawn.Parts = append(drawn.Parts, part{p.role, p.label, quantity.FormatUp(key, p.amount), p.amount.AsApproximateFloat64() / width})
	}
	return drawn
}

// portionsOf lists what takes up a bar. What an update gives back comes last, as a part of what is left.
func portionsOf(use v1alpha1.QuotaUse, components []v1alpha1.Component) []portion {
	used, pending, order := amountOf(use.Used), portion{"pending", "pending", amountOf(use.Pending)}, amountOf(use.Order)
	if order.Sign() >= 0 {
		return append([]portion{{"used", "in use", used}, pending}, orderPortions(use, components)...)
	}
	used.Add(order)
	order.Neg()
	return []portion{{"used", "stays in use", used}, pending, {"freed", "given back", order}}
}

// orderPortions splits the order's use by component. It returns a single portion when the components do
// not add up to that use, as in an update or under a quota whose scope leaves some of them out.
func orderPortions(use v1alpha1.QuotaUse, components []v1alpha1.Component) []portion {
	var lasting []portion
	var transient resource.Quantity
	rest := amountOf(use.Order)
	for _, component := range components {
		amount := amountOf(component.Each[use.Key])
		amount.Mul(component.Count)
		if component.Transient {
			transient.Add(amount)
			continue
		}
		rest.Sub(amount)
		lasting = append(lasting, portion{"order", component.Name, amount})
	}
	if rest.Sign() < 0 || rest.Cmp(transient) > 0 {
		return []portion{{"order", "this order", amountOf(use.Order)}}
	}
	return append(lasting, portion{"order", "while it installs", rest})
}

// amountOf reads an absent amount as zero.
func amountOf(text string) resource.Quantity {
	amount, _ := quantity.Parse(text)
	return amount
}
