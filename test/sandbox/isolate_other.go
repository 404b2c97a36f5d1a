//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

func isolatedCommand(...string) *exec.Cmd { return &exec.Cmd{Err: errors.ErrUnsupported} }

func giveToIsolatedRoot(string) error { return errors.ErrUnsupported }
