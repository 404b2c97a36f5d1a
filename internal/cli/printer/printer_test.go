package printer

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

func TestOnlyThePrinterSteersTheTerminal(t *testing.T) {
	status := &v1alpha1.DiagnosisStatus{Kind: "Postgres", Namespace: "a", Name: "db\x1b[2J", State: v1alpha1.StateReady, Tree: v1alpha1.TreeNode{Kind: "Postgres", Name: "db"}}
	for colour, want := range map[bool]string{
		false: "Postgres/db\\u001b[2J in a: Ready\n\nPostgres/db\n",
		true:  "\x1b[1mPostgres/db\\u001b[2J\x1b[0m in a: \x1b[32mReady\x1b[0m\n\nPostgres/db\n",
	} {
		var out strings.Builder
		if err := (&Printer{format: "text", colour: colour}).One(&out, status, time.Time{}); err != nil || out.String() != want {
			t.Errorf("got %q, %v", out.String(), err)
		}
	}
	if WantsColour(&strings.Builder{}) {
		t.Error("colour goes to something that is no terminal")
	}
}
