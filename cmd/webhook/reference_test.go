package main

import (
	"errors"
	"flag"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/test/reference"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	var usage strings.Builder
	if _, err := parseFlags([]string{"--help"}, &usage); !errors.Is(err, flag.ErrHelp) {
		t.Fatal(err)
	}
	reference.Check(t, "../../docs/reference/server.md", reference.Title("The server's flags", "`webhook --help`")+
		"The chart sets them from its [values](values.md).\n\n```\n"+usage.String()+"```\n")
}
