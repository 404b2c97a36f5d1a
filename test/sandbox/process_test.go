package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func supervised(t *testing.T, dir string) *Sandbox {
	t.Helper()
	supervisor, err := newSupervisor(dir)
	Must(t, err)
	t.Cleanup(supervisor.close)
	return &Sandbox{Dir: dir, supervisor: supervisor}
}

func TestProgramsEndWhenTheirParentIsKilled(t *testing.T) {
	const dirVariable = "SANDBOX_TEST_PARENT_DIR"
	if dir := os.Getenv(dirVariable); dir != "" {
		// The program holds this process's output open, so the end of that output shows its death.
		program := exec.Command("sleep", "300")
		program.Stdout = os.Stdout
		Must(t, supervised(t, dir).supervisor.start(&Process{}, program))
		fmt.Println("started")
		time.Sleep(Patience)
		return
	}
	dir := filepath.Join(t.TempDir(), "sandbox")
	Must(t, os.Mkdir(dir, 0o700))
	parent := exec.Command(os.Args[0], "-test.run="+t.Name())
	parent.Env = append(os.Environ(), dirVariable+"="+dir)
	pipe, err := parent.StdoutPipe()
	Must(t, err)
	Must(t, parent.Start())
	output := bufio.NewReader(pipe)
	if line, err := output.ReadString('\n'); line != "started\n" {
		t.Fatalf("the parent said %q: %v", line, err)
	}
	Must(t, parent.Process.Kill())
	Must(t, pipe.(*os.File).SetReadDeadline(time.Now().Add(Patience)))
	if _, err := output.ReadByte(); !errors.Is(err, io.EOF) {
		t.Fatalf("the program outlived its parent: %v", err)
	}
	_ = parent.Wait()
	Eventually(t, func() error {
		if _, err := os.Stat(dir); err == nil {
			return errors.New("the directory is still there")
		}
		return nil
	})
}

func TestAProgramThatExitsIsReportedWithItsLog(t *testing.T) {
	process := supervised(t, t.TempDir()).NewProcess("broken", "sh", "-c", "echo no such flag; exit 3")
	process.Ready = func() error { return errors.New("not yet") }
	if err, want := process.Start(), "broken is not ready: it exited\nno such flag"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
	if code := process.Stop(syscall.SIGTERM); code != 3 {
		t.Errorf("exit status %d, want 3", code)
	}
}

func TestAMissingProgramSaysHowToGetIt(t *testing.T) {
	if _, err := Program("no-such-program"); err == nil || !strings.HasSuffix(err.Error(), "run `make tools`, or set KUBEBUILDER_ASSETS") {
		t.Errorf("got %v", err)
	}
}
