package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
	"sigs.k8s.io/yaml"
)

// runAction is the script command `action [INPUT VALUE]...`. It runs the last step of action.yml as a runner does.
func runAction(script *testscript.TestScript, negated bool, args []string) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	data, err := os.ReadFile(filepath.Join(script.Getenv("EXAMPLES"), "..", "action.yml"))
	script.Check(err)
	script.Check(yaml.Unmarshal(data, &action))
	given := map[string]string{}
	for name, input := range action.Inputs {
		given[fmt.Sprintf("${{ inputs.%s }}", name)] = input.Default
	}
	for i := 0; i+1 < len(args); i += 2 {
		given[fmt.Sprintf("${{ inputs.%s }}", args[i])] = args[i+1]
	}
	step := action.Runs.Steps[len(action.Runs.Steps)-1]
	for variable, expression := range step.Env {
		value, declared := given[expression]
		if !declared {
			script.Fatalf("%s is not an input", expression)
		}
		script.Setenv(variable, value)
	}
	if err := script.Exec("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run); (err != nil) != negated {
		script.Fatalf("the step ended with %v", err)
	}
}
