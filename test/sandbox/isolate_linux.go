package sandbox

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// The IDs that the namespaces get when root starts them. No user of the machine should have them.
const firstIsolatedID, isolatedIDs = 200000, 70000

func isolatedCommand(command ...string) *exec.Cmd {
	shell := append([]string{"sh", "-c", initScript, "sandbox-init"}, command...)
	if os.Geteuid() != 0 {
		// Only newuidmap, which unshare calls, may hand a user the range that /etc/subuid grants.
		flags := []string{"--map-root-user", "--map-auto", "--net", "--mount", "--pid", "--uts", "--ipc", "--kill-child"}
		cmd := exec.Command("unshare", slices.Concat(flags, shell)...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		return cmd
	}
	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: firstIsolatedID, Size: isolatedIDs}}
	cmd := exec.Command(shell[0], shell[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS |
			syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true,
		Credential: &syscall.Credential{Uid: 0, Gid: 0},
		Pdeathsig:  syscall.SIGKILL,
	}
	return cmd
}

func giveToIsolatedRoot(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, firstIsolatedID, firstIsolatedID)
}
