package capacity_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// recordedCase is an order with what a real control plane made of it.
type recordedCase struct {
	ID, Expect, Reason string
	Cluster, Submit    []json.RawMessage
	QuotaUsedAfter     map[string]corev1.ResourceList
}

func TestRecordedCases(t *testing.T) {
	data, err := os.ReadFile("../../../shared/data/cases/control-plane.jsonl")
	if err != nil {
		t.Skip("no shared folder beside the repository")
	}
	for line := range bytes.Lines(data) {
		var c recordedCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.ID, c.run)
	}
}

func (c recordedCase) run(t *testing.T) {
	decode := func(raw []json.RawMessage) (objects []*manifest.Object) {
		for _, data := range raw {
			objects = append(objects, must(manifest.FromJSON(data)))
		}
		return objects
	}
	view := must(cluster.NewSnapshot(decode(c.Cluster))).View()
	order := capacity.Order{New: footprintOf(decode(c.Submit))}
	problems := capacity.Check(t.Context(), view, order)
	verdict := "allow"
	if len(problems) > 0 {
		verdict = map[bool]string{true: "deny", false: "warn"}[problems[0].Outlook == finding.Never]
	}
	hasReason := slices.ContainsFunc(problems, func(p finding.Finding) bool {
		return p.Outlook == problems[0].Outlook && string(p.Code.Reason()) == c.Reason
	})
	if t.Log(written(problems)); verdict != c.Expect || (c.Reason != "" && !hasReason) {
		t.Fatalf("got %s, want %s %s", verdict, c.Expect, c.Reason)
	}
	for _, use := range capacity.Summarize(view, order).Quotas {
		after := resource.MustParse(use.Used)
		after.Add(resource.MustParse(use.Order))
		if want, recorded := c.QuotaUsedAfter[use.Quota][corev1.ResourceName(use.Key)]; recorded && !after.Equal(want) {
			t.Errorf("%s of %s: got %s, want %s", use.Key, use.Quota, after.String(), want.String())
		}
	}
}
