package quantity

import (
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestSpellings(t *testing.T) {
	for _, c := range []struct{ name, in, down, up, exact string }{
		{"memory", "0", "0", "0", "0"},
		{"memory", "17179869184", "16Gi", "16Gi", "16Gi"},
		{"limits.memory", "12588Mi", "12.2Gi", "12.3Gi", "12588Mi"},
		{"memory", "1315Mi", "1315Mi", "1315Mi", "1315Mi"},
		{"memory", "1536Mi", "1.5Gi", "1.5Gi", "1536Mi"},
		{"memory", "402653183", "383.9Mi", "384Mi", "402653183"},
		{"memory", "1G", "1G", "1G", "1G"},
		{"memory", "128m", "128m", "128m", "128m"},
		{"memory", "-12588Mi", "-12.3Gi", "-12.2Gi", "-12588Mi"},
		{"hugepages-2Mi", "4194304", "4Mi", "4Mi", "4Mi"},
		{"fast.storageclass.storage.k8s.io/requests.storage", "10240Mi", "10Gi", "10Gi", "10Gi"},
		{"cpu", "0.25", "250m", "250m", "250m"},
		{"requests.cpu", "41199m", "41.199", "41.199", "41.199"},
		{"pods", "1k", "1000", "1000", "1000"},
	} {
		name, q := corev1.ResourceName(c.name), resource.MustParse(c.in)
		got := [3]string{Format(name, q), FormatUp(name, q), Exact(name, q)}
		if want := [3]string{c.down, c.up, c.exact}; got != want {
			t.Errorf("%s %s: got %v, want %v", c.name, c.in, got, want)
		}
	}
}

func TestRoundingKeepsItsDirection(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		q := *resource.NewQuantity(random.Int64N(1<<random.IntN(62)+1), resource.BinarySI)
		down, up := resource.MustParse(Format("memory", q)), resource.MustParse(FormatUp("memory", q))
		if down.Cmp(q) > 0 || up.Cmp(q) < 0 || !q.Equal(resource.MustParse(Exact("memory", q))) {
			t.Fatalf("%d reads as %s, %s and %s", q.Value(), Format("memory", q), FormatUp("memory", q), Exact("memory", q))
		}
	}
}
