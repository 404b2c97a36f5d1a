package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"kubectl-headroom": main}) }

// TestScripts runs the plugin as a user does. In a script, `exits STATUS ARGUMENTS...` runs it and
// checks its exit status. snapshot-v1.json is never written again: every release must read it.
func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", filepath.Join(root, "examples"))
			env.Setenv("SNAPSHOT", filepath.Join(root, "cmd/kubectl-headroom/testdata/snapshot-v1.json"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"action": runAction, "exits": exits},
	})
}

func exits(script *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := script.Exec("kubectl-headroom", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		script.Fatalf("exit status %d, want %s", status, args[0])
	}
}
