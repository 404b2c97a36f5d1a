package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cli/report"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

type capacityView struct {
	// Cluster is for those who may list nodes.
	Cluster    *clusterRoom `json:"cluster,omitempty"`
	Namespaces []room       `json:"namespaces"`
	Notes      []string     `json:"notes,omitempty"`
}

type room struct {
	Namespace  string `json:"namespace,omitempty"`
	LargestPod string `json:"largestPod"`
	Bars       []bar  `json:"bars"`
}

type clusterRoom struct {
	room
	Nodes       int64 `json:"nodes"`
	Unavailable int64 `json:"unavailable"`
}

// capacity shows the namespace that the address names, or else all that the user may see, the fullest first.
func (c *Cluster) capacity(r *http.Request) (*capacityView, error) {
	namespace := r.URL.Query().Get("namespace")
	question := preflight.Question{Bundle: preflight.Bundle{Namespace: namespace}, AllNamespaces: namespace == ""}
	if question.AllNamespaces {
		question.Namespace = c.homeNamespace(c.namespaces(r.Context()))
	}
	answered, err := c.Capacity(r.Context(), question)
	if err != nil {
		return nil, err
	}
	view := &capacityView{Namespaces: []room{}, Notes: answered.Notes}
	for _, each := range answered.Namespaces {
		view.Namespaces = append(view.Namespaces, roomOf(each.Namespace, each.LargestPod, each.Quotas))
	}
	slices.SortStableFunc(view.Namespaces, func(a, b room) int { return cmp.Compare(b.fullest(), a.fullest()) })
	if nodes := answered.Cluster; nodes != nil {
		view.Cluster = &clusterRoom{roomOf("", nodes.LargestPod, nodes.Resources), nodes.Nodes, nodes.Unavailable}
	}
	return view, nil
}

func roomOf(namespace string, largestPod map[string]string, rooms []v1alpha1.Room) room {
	drawn := room{Namespace: namespace, LargestPod: report.PodSize(largestPod), Bars: []bar{}}
	for _, each := range rooms {
		use := v1alpha1.QuotaUse{Quota: each.Quota, Key: each.Key, Hard: each.Hard, Used: each.Used, Pending: each.Pending, Left: each.Left}
		drawn.Bars = append(drawn.Bars, barOf(use, nil))
	}
	return drawn
}

// fullest is negative without a quota.
func (r room) fullest() float64 {
	share := -1.0
	for _, each := range r.Bars {
		share = max(share, each.filled())
	}
	return share
}
