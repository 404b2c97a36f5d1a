package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/cli/report"
)

var rawText = regexp.MustCompile(`(?m)[\x1b\r\x9b\x{202e}]|##\[|^\s*::error::forged`)

// output runs the plugin with an empty home directory, and returns both of its streams.
func output(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	home := t.TempDir()
	command := exec.Command("kubectl-headroom", args...)
	command.Env = append(os.Environ(), "HOME="+home, "KUBECONFIG="+filepath.Join(home, "none"))
	command.Stdin = strings.NewReader(stdin)
	out, err := command.CombinedOutput()
	if command.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out)
}

func expectEscaped(t *testing.T, out, want string) {
	t.Helper()
	if rawText.MatchString(out) || !strings.Contains(out, want) {
		t.Errorf("want %q and nothing raw, got %q", want, out)
	}
}

func TestErrorsAreEscaped(t *testing.T) {
	const quota = `{apiVersion: v1, kind: ResourceQuota, metadata: {name: "q\e[2J\r\u202e##[error]\n::error::forged"}, spec: {hard: {pods: zz}}}`
	for _, format := range report.Formats {
		expectEscaped(t, output(t, quota, "check", "-f", "-", "--cluster", "testdata/snapshot-v1.json", "-o", format), "forged")
	}
	expectEscaped(t, output(t, quota, "diagnose", "--cluster", "-"), "forged")
	expectEscaped(t, output(t, "", "check", "--x\x1b[2J\n::error::forged"), `unknown flag: --x\u001b[2J`)
}

func TestTheAPIServersWordsAreEscaped(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set("Warning", "299 - \"old\u202e ##[error]\"")
		w.WriteHeader(http.StatusInternalServerError)
		_, _ = fmt.Fprint(w, "\x1b[2J\n::error::forged")
	}))
	defer server.Close()
	out := output(t, "", "ui", "--server", server.URL)
	expectEscaped(t, out, `Warning: old\u202e ##\u005berror]`)
	expectEscaped(t, out, "forged")
}

func TestCompletionScriptsNeedNoEscaping(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		if script := output(t, "", "completion", shell); strings.Contains(script, `\u00`) || !strings.Contains(script, "__complete") {
			t.Errorf("the script for %s is damaged:\n%s", shell, script)
		}
	}
}
