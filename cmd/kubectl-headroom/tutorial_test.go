package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")

// TestTheTutorial runs each command of the page's console blocks, and looks for the lines below it in
// its output, in their order. A line of three dots stands for lines that the page leaves out.
func TestTheTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	examples, _ := filepath.Abs("../../examples")
	dir := t.TempDir()
	if err := os.Symlink(examples, filepath.Join(dir, "examples")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", filepath.Join(dir, "none"))
	blocks := consoleBlock.FindAllStringSubmatch(string(page), -1)
	if len(blocks) == 0 {
		t.Fatal("the tutorial has no commands")
	}
	for _, block := range blocks {
		for _, step := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			shell := exec.Command("sh", "-c", strings.ReplaceAll(command, "kubectl headroom", "kubectl-headroom"))
			shell.Dir = dir
			output, err := shell.CombinedOutput()
			if missing := firstMissing(shown, string(output)); missing != "" || shell.ProcessState.ExitCode() > 1 {
				t.Errorf("$ %s (%v)\n%s\nlacks the line %q", command, err, output, missing)
			}
		}
	}
}

func firstMissing(shown, output string) string {
	for line := range strings.Lines(shown) {
		if line = strings.TrimSpace(line); line == "..." {
			continue
		}
		var found bool
		if _, output, found = strings.Cut(output, line); !found {
			return line
		}
	}
	return ""
}
