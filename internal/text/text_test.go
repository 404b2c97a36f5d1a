package text_test

import (
	"fmt"
	"testing"

	"github.com/headroom-k8s/headroom/internal/text"
)

func TestWording(t *testing.T) {
	for i, c := range []struct{ got, want string }{
		{text.Truncate("привет", 12), "привет"},
		{text.Truncate("привет", 8), "пр…"},
		{text.Truncate("привет", 2), ""},
		{text.OneLine(" a\r\n\tb\u202e \x1b[0m"), "a b [0m"},
		{text.Sentences("A.\n  b 2 × 1Gi\n  C."), "A. b 2 × 1Gi. C."},
		{text.Count(1, "node") + ", " + text.Count(0, "node"), "1 node, 0 nodes"},
		{text.List([]string{"a", "b", "c"}, 3), "a, b and c"},
		{text.List([]string{"a", "b", "c"}, 2), "a, b and 1 more"},
		{text.Capitalize("élan"), "Élan"},
		{fmt.Sprint(text.Nearest("Lokal", []string{"replicated", "local"})), "[local replicated]"},
		{fmt.Sprint(text.MatchesAny([]string{"a*"}, "ab"), text.MatchesAny([]string{"a"}, "ab")), "true false"},
	} {
		if c.got != c.want {
			t.Errorf("%d: got %q, want %q", i, c.got, c.want)
		}
	}
}
