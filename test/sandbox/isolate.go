package sandbox

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// isolatedVariable is set inside the namespaces, to the directory that is shared with the outside.
const isolatedVariable = "SANDBOX_ISOLATED"

// initScript is process 1 of the namespaces. It stays, to reap what containerd leaves behind, and
// when it ends the kernel ends every other process and drops the mounts.
const initScript = `set -e
mount -t proc proc /proc
mount --make-rshared /
for path in /run /var/log /var/lib; do mount -t tmpfs tmpfs $path; done
"$@"
exit`

// moduleCRDs are the directories that moduleFile can read inside, where Go's caches are out of reach.
var moduleCRDs = map[string]string{
	"github.com/fluxcd/helm-controller":    "config/crd/bases",
	"github.com/cert-manager/cert-manager": "deploy/crds",
}

// Isolate runs a top-level test again, as the root of new user, network, mount, PID, UTS and IPC
// namespaces. That root is unprivileged outside, so it can change no cgroup, sysctl or network of
// the machine, and it has loopback only. The test is skipped where such namespaces are not allowed.
//
// Inside there is no compiler, so prepare, which may be nil, runs outside first and leaves what it
// builds in dir. Then test runs inside, with the same dir. If the caller is root, the repository
// and those files must be readable by others.
func Isolate(t *testing.T, prepare, test func(dir string)) {
	t.Helper()
	if dir := os.Getenv(isolatedVariable); dir != "" {
		Must(t, runCommand("ip", "link", "set", "lo", "up"))
		test(dir)
		return
	}
	// The namespaces are killed when the thread that started them ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if output, err := isolatedCommand("true").CombinedOutput(); err != nil {
		t.Skipf("this test needs Linux user namespaces with 65536 IDs, and none can be made here: %v\n%s", err, output)
	}
	if output, err := isolatedCommand("ls", Root()).CombinedOutput(); err != nil {
		t.Fatalf("the repository must be readable by others, and outside /run and /var/lib: %s", output)
	}
	dir, err := os.MkdirTemp("", "headroom-isolated-")
	Must(t, err)
	defer os.RemoveAll(dir)
	Must(t, share(dir))
	if prepare != nil {
		prepare(dir)
	}
	err = runIsolated(t.Name(), dir)
	if keep := os.Getenv("SANDBOX_LOGS"); keep != "" {
		err = errors.Join(err, os.CopyFS(keep, os.DirFS(filepath.Join(dir, "logs"))))
	}
	Must(t, err)
}

func share(dir string) error {
	logs := filepath.Join(dir, "logs")
	if err := errors.Join(os.Chmod(dir, 0o755), os.Mkdir(logs, 0o700), giveToIsolatedRoot(logs)); err != nil {
		return err
	}
	for module, crds := range moduleCRDs {
		source, err := moduleFile(module, crds)
		if err != nil {
			return err
		}
		if err := os.CopyFS(filepath.Join(dir, module, crds), os.DirFS(source)); err != nil {
			return err
		}
	}
	return nil
}

func runIsolated(test, dir string) error {
	// The test binary lies in a private directory, so it is passed as an open file.
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	pattern := "^" + test + "$"
	if _, subtests, found := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); found {
		pattern += "/" + subtests
	}
	// Subtests on a cluster mostly wait, so many more can run at once than there are cores.
	args := []string{"/proc/self/fd/3", "-test.run=" + pattern, "-test.parallel=64"}
	for _, name := range []string{"test.v", "test.timeout"} {
		args = append(args, "-"+name+"="+flag.Lookup(name).Value.String())
	}
	cmd := isolatedCommand(args...)
	cmd.ExtraFiles, cmd.Stdout, cmd.Stderr = []*os.File{self}, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), isolatedVariable+"="+dir, "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin",
		"HOME=/run", "TMPDIR=/run", "XDG_RUNTIME_DIR=/run", "NO_PROXY=*")
	if os.Getenv("SANDBOX_LOGS") != "" {
		cmd.Env = append(cmd.Env, "SANDBOX_LOGS="+filepath.Join(dir, "logs"))
	}
	return cmd.Run()
}

// isolated says whether this process is the one that Isolate started.
func isolated() bool { return os.Getenv(isolatedVariable) != "" && os.Getppid() == 1 }

func runCommand(program string, args ...string) error {
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, output)
	}
	return nil
}
