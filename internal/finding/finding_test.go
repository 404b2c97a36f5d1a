package finding_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

func overQuota(key corev1.ResourceName, need, available string) finding.Finding {
	return finding.Finding{
		Code: reason.OverQuota, Subject: "Deployment app", Source: manifest.Ref{Kind: "Deployment", Name: "app"}, Path: values.Keys("spec", "replicas"),
		Shortage: &finding.Shortage{
			Limit: finding.Quota, Namespace: "tenant", Name: "budget", Key: key,
			Resource: corev1.ResourceMemory, Need: resource.MustParse(need), Available: resource.MustParse(available),
		},
	}
}

func advice(present, fits string) *finding.Advice {
	return &finding.Advice{
		Field: values.Leaf{Path: values.Keys("memory"), Scalar: values.Scalar{Text: present}},
		Value: values.Scalar{Text: fits}, OrLess: fits != "", Hopeless: fits == "",
	}
}

func TestMessages(t *testing.T) {
	const raise = "sk an administrator to raise limits.memory in quota budget"
	f, barely, overdrawn := overQuota("limits.memory", "16Gi", "8Gi"), overQuota("limits.memory", "1025", "1Ki"), overQuota("limits.memory", "1Gi", "0")
	overdrawn.Shortage.Overdrawn = resource.MustParse("2Gi")
	doubted := f
	doubted.RestsOn(finding.Assumed("a size", "a size is an estimate"))
	for name, c := range map[string]struct {
		got         v1alpha1.Finding
		field, want string
	}{
		"without advice": {f.InValues("spec", nil), "spec",
			"Deployment app needs 16Gi in all and exceeds tenant quota (8Gi available).\n  A" + raise + " by 8Gi."},
		"the field holds the whole need": {f.InValues("spec", advice("16384Mi", "8Gi")), "spec.memory",
			"spec.memory (16384Mi) exceeds tenant quota (8Gi available).\n  Set spec.memory to 8Gi or less, or a" + raise + "."},
		"no value fits": {f.InValues("spec", advice("4Gi", "")), "spec.memory",
			"spec.memory (4Gi) needs 16Gi in all and exceeds tenant quota (8Gi available).\n  No value of spec.memory alone fits: a" + raise + " by 8Gi."},
		"in a manifest": {f.InManifest(advice("16Gi", "8Gi")), "spec.replicas",
			"Deployment app needs 16Gi in all and exceeds tenant quota (8Gi available).\n  Set memory to 8Gi or less, or a" + raise + "."},
		"a byte short": {barely.InManifest(nil), "spec.replicas",
			"Deployment app needs 1025 in all and exceeds tenant quota (1Ki available).\n  A" + raise + " by 1Ki."},
		"overdrawn": {overdrawn.InManifest(nil), "spec.replicas",
			"Deployment app needs 1Gi in all and exceeds tenant quota (0 available).\n  A" + raise + " by 3Gi."},
		"doubted": {doubted.InManifest(nil), "spec.replicas",
			"Deployment app needs 16Gi in all and exceeds tenant quota (8Gi available).\n  This is not certain: a size is an estimate\n  A" + raise + " by 8Gi."},
	} {
		if c.got.Field != c.field || c.got.Message != c.want {
			t.Errorf("%s: got %s: %s\nwant %s: %s", name, c.got.Field, c.got.Message, c.field, c.want)
		}
	}
	if doubted.Proved() || !f.Proved() {
		t.Errorf("got outlook %d with a doubt and %d without", doubted.Outlook, f.Outlook)
	}
}

func TestMerge(t *testing.T) {
	onNodes := func(code reason.Code, name corev1.ResourceName, available string) finding.Finding {
		return finding.Finding{Code: code, Shortage: &finding.Shortage{
			Limit: finding.EmptyNode, Resource: name, Need: resource.MustParse("2"), Available: resource.MustParse(available),
		}}
	}
	const gpu = "nvidia.com/gpu"
	required, unplaced := onNodes(reason.RequiredNodesMissing, gpu, "0"), onNodes(reason.NoNodeFits, gpu, "0")
	elsewhere := overQuota("limits.memory", "2Gi", "1Gi")
	elsewhere.Shortage.Namespace = "other"
	for name, c := range map[string]struct {
		findings []finding.Finding
		off      reason.Reason
		want     string
	}{
		"two keys": {findings: []finding.Finding{overQuota("limits.memory", "2Gi", "1Gi"), overQuota("requests.memory", "2Gi", "1536Mi")},
			want: "OverQuota; Also short: requests.memory in quota budget, by 512Mi"},
		"two namespaces":       {findings: []finding.Finding{overQuota("limits.memory", "2Gi", "1Gi"), elsewhere}, want: "OverQuota; OverQuota"},
		"no GPU node":          {findings: []finding.Finding{unplaced, required}, want: "RequiredNodesMissing"},
		"requirements are off": {findings: []finding.Finding{required, unplaced}, off: reason.RequirementsNotMet, want: "RequiredNodesMissing; NoNodeFits"},
		"another resource":     {findings: []finding.Finding{required, onNodes(reason.NoNodeFits, "cpu", "0")}, want: "RequiredNodesMissing; NoNodeFits"},
		"too few GPUs":         {findings: []finding.Finding{required, onNodes(reason.NoNodeFits, gpu, "1")}, want: "RequiredNodesMissing; NoNodeFits"},
	} {
		var got []string
		for _, f := range finding.Merge(c.findings, func(f *finding.Finding) v1alpha1.Action {
			return map[bool]v1alpha1.Action{true: v1alpha1.ActionOff, false: v1alpha1.ActionDeny}[f.Code.Reason() == c.off]
		}) {
			got = append(append(got, f.Code.String()), f.Lines()...)
		}
		if diff := cmp.Diff(c.want, strings.Join(got, "; ")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
