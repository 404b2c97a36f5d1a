package main

import (
	"io"
	"strings"
	"testing"
)

func TestBadFlagsAreRefusedByName(t *testing.T) {
	for args, want := range map[string]string{
		"--mode=deny":                   `--mode must be enforce, warn or audit, not "deny"`,
		"--deadline=0 --max-nesting=-1": "--deadline must be above 0 and at most 28s\n--max-nesting must not be negative",
		"--webhook-bind-address=9443":   "--webhook-bind-address must be [host]:port",
		"--render-workers=1":            "--render-workers must be 2 or more, so that no tenant can hold them all",
		"--render-memory=1GB":           `invalid value "1GB" for flag -render-memory: must be a quantity of 64Mi or more`,
		"--lookup-kinds=Service,Secret": `invalid value "Service,Secret" for flag -lookup-kinds: lookup never reads Secrets`,
		"--lookup-kinds=pods":           `invalid value "pods" for flag -lookup-kinds: "pods" is not a Kind.group such as StatefulSet.apps`,
		`--helmrelease-namespaces={"matchExpressions":[{"key":"a","operator":"Is"}]}`: `invalid value "{\"matchExpressions\":[{\"key\":\"a\",\"operator\":\"Is\"}]}" for flag -helmrelease-namespaces: "Is" is not a valid label selector operator`,

		"--controller false": `unexpected argument "false"; a boolean flag takes its value as --flag=false`,
	} {
		if _, err := parseFlags(strings.Fields(args), io.Discard); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", args, err, want)
		}
	}
}

func TestZeroAndEmptyAreValues(t *testing.T) {
	o, err := parseFlags([]string{"--hold=0", "--max-nesting=0", "--lookup-kinds=", "--metrics-bind-address=0"}, io.Discard)
	if err != nil || o.hold != 0 || o.maxNesting != 0 || o.lookupKinds == nil || len(o.lookupKinds) != 0 {
		t.Errorf("%+v, %v", o, err)
	}
}
