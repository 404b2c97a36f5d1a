package reason

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/test/reference"
)

func TestEveryReasonHasItsText(t *testing.T) {
	source, err := os.ReadFile("reason.go")
	if err != nil {
		t.Fatal(err)
	}
	declared := regexp.MustCompile(`Reason = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	if len(declared) != len(All()) {
		t.Errorf("reason.go declares %d reasons, and All lists %d", len(declared), len(All()))
	}
	for _, match := range declared {
		r := Reason(match[1])
		if entry := r.Entry(); !slices.Contains(All(), r) || entry.Meaning == "" || len(entry.Causes) == 0 || len(entry.Recovery) == 0 || len(r.Codes()) == 0 {
			t.Errorf("%s needs a place in All, a meaning, causes, recovery steps and a code", r)
		}
	}
}

func TestEveryCodeIsUniqueAndExplained(t *testing.T) {
	seen := map[string]bool{}
	for _, code := range codes {
		if seen[strings.ToLower(code.name)] {
			t.Errorf("%s is defined twice", code)
		}
		seen[strings.ToLower(code.name)] = true
		if !regexp.MustCompile(`^[A-Z][A-Za-z0-9]+$`).MatchString(code.name) || !strings.HasSuffix(code.meaning, ".") {
			t.Errorf("%s needs a CamelCase name and a sentence", code)
		}
		if found, _ := Find(strings.ToLower(code.name)); found != code.reason || !strings.Contains(found.Text(), code.meaning) {
			t.Errorf("explain %s leads to %q, want the entry of %s with the code in it", code, found, code.reason)
		}
	}
}

func TestTheReferenceIsCurrent(t *testing.T) {
	reference.Check(t, "../../docs/reasons.md", Markdown())
}
