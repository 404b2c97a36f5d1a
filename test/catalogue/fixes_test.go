package catalogue

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/values"
	"github.com/headroom-k8s/headroom/test/checkout"
)

// Each order meets a quota with a random share of what it uses, in several keys at once.
func TestEveryOfferedFixIsAdmitted(t *testing.T) {
	platform := checkout.Load(t)
	random := rand.New(rand.NewPCG(5, 6))
	denials, fixes := 0, 0
	for _, order := range orders {
		submitted := find(t, platform, order.kind).Order(t, order.spec)
		uses := check(t, platform, checkout.RoomyQuota, submitted).Footprint
		var hard []string
		for _, key := range []string{"limits.memory", "limits.cpu", "requests.storage"} {
			used := quantity(uses[key])
			hard = append(hard, fmt.Sprintf(`%s: "%d"`, key, 1+used.Value()*int64(30+random.IntN(90))/100))
		}
		quota := "{" + strings.Join(hard, ", ") + "}"
		refused := check(t, platform, quota, submitted)
		if refused.Verdict != v1alpha1.VerdictDeny {
			continue
		}
		if denials++; refused.Fix == nil {
			t.Logf("%s %s has no fix under %s:\n%s", order.kind, order.spec, quota, findings(refused))
			continue
		}
		fixes++
		t.Logf("%s: %v", order.kind, refused.Fix.Changes)
		whole, _ := values.Parse(submitted.JSON)
		patch, _ := values.Parse(refused.Fix.Patch.Raw)
		if again := check(t, platform, quota, checkout.Parse(t, string(patch.Over(whole).JSON()))[0]); again.Verdict == v1alpha1.VerdictDeny {
			t.Errorf("%s %s under %s is denied with its fix %s:\n%s", order.kind, order.spec, quota, patch.JSON(), findings(again))
		}
	}
	if fixes < denials*3/4 || denials < len(orders)/2 {
		t.Errorf("%d orders got %d denials and only %d fixes", len(orders), denials, fixes)
	}
}
