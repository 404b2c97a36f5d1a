//go:build e2e

// Package cozystack tests Headroom behind Cozystack's real API server, which COZYSTACK_API names.
package cozystack

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

const isolatedMark = "HEADROOM_TEST_LOOPBACK_ONLY"

// Cozystack's API server serves metrics on port 8080 of every interface, and has no flag for that.
// So the tests run again in a network namespace that has only loopback, and never outside one.
// It finds a webhook's Service by name, so they also get a hosts file of their own, in place of cluster DNS.
func TestMain(m *testing.M) {
	if os.Getenv("COZYSTACK_API") == "" || os.Getenv(isolatedMark) != "" {
		os.Exit(m.Run())
	}
	const setUp = `ip link set lo up && mount --bind testdata/hosts /etc/hosts && exec "$@"`
	args := []string{"--user", "--map-root-user", "--net", "--mount", "--propagation=private", "sh", "-c", setUp, "sh"}
	isolated := exec.Command("unshare", append(args, os.Args...)...)
	isolated.Env = append(os.Environ(), isolatedMark+"=1")
	isolated.Stdout, isolated.Stderr = os.Stdout, os.Stderr
	if err := isolated.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			fmt.Fprintln(os.Stderr, "these tests need Linux, unshare and ip:", err)
		}
		os.Exit(1)
	}
}
