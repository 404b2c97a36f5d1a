package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// watchdogScript outlives its parent. Each line on its input lists the running programs; when the
// input closes, for whatever reason, it kills the last list and removes the directory.
const watchdogScript = `while read -r line; do pids=$line; done
if [ -n "$pids" ]; then kill -KILL $pids; sleep 1; fi
rm -rf "$1"`

// supervisor owns the programs of one sandbox.
type supervisor struct {
	watchdog *exec.Cmd
	input    io.WriteCloser

	mu      sync.Mutex
	running map[*Process]int
	closed  bool
}

func newSupervisor(dir string) (*supervisor, error) {
	if err := os.Mkdir(filepath.Join(dir, "logs"), 0o700); err != nil {
		return nil, err
	}
	watchdog := exec.Command("sh", "-c", watchdogScript, "sandbox-watchdog", dir)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &supervisor{watchdog: watchdog, input: input, running: map[*Process]int{}}, watchdog.Start()
}

func (s *supervisor) start(process *Process, cmd *exec.Cmd) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.New("the sandbox has stopped")
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.running[process] = cmd.Process.Pid
	s.report()
	return nil
}

func (s *supervisor) forget(process *Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, process)
	s.report()
}

func (s *supervisor) report() {
	var pids []string
	for _, pid := range s.running {
		pids = append(pids, strconv.Itoa(pid))
	}
	_, _ = fmt.Fprintln(s.input, strings.Join(pids, " "))
}

func (s *supervisor) close() {
	s.mu.Lock()
	s.closed = true
	var processes []*Process
	for process := range s.running {
		processes = append(processes, process)
	}
	s.mu.Unlock()
	for _, process := range processes {
		process.Kill()
	}
	_ = s.input.Close()
	_ = s.watchdog.Wait()
}

// Process is a program of the sandbox. It can be stopped and started again, on the same ports.
type Process struct {
	Name string
	Path string
	// Args and Env are read by each Start. Env is added to the caller's environment.
	Args, Env []string
	// Ready, if set, is polled by Start until it returns nil.
	Ready func() error

	supervisor *supervisor
	logFile    string

	mu     sync.Mutex
	cmd    *exec.Cmd
	exited chan struct{}
}

// NewProcess prepares a program that ends with the sandbox. Its name must be unique.
func (s *Sandbox) NewProcess(name, path string, args ...string) *Process {
	return &Process{Name: name, Path: path, Args: args, supervisor: s.supervisor, logFile: s.path("logs", name+".log")}
}

// Start launches the program and waits until it is ready.
func (p *Process) Start() error {
	if err := p.Launch(); err != nil {
		return err
	}
	return p.AwaitReady()
}

// Launch starts the program without waiting for it.
func (p *Process) Launch() error {
	if p.Running() {
		return fmt.Errorf("%s is already running", p.Name)
	}
	log, err := os.OpenFile(p.logFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(p.Path, p.Args...)
	cmd.Env = append(os.Environ(), p.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	// In its own process group the program does not get a terminal's Ctrl-C, so Stop decides when it ends.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := p.supervisor.start(p, cmd); err != nil {
		return fmt.Errorf("starting %s: %w", p.Name, err)
	}
	exited := make(chan struct{})
	p.mu.Lock()
	p.cmd, p.exited = cmd, exited
	p.mu.Unlock()
	go func() {
		_ = cmd.Wait()
		p.supervisor.forget(p)
		close(exited)
	}()
	return nil
}

// AwaitReady polls Ready. It fails at once, with the end of the log, if the program exits.
func (p *Process) AwaitReady() error {
	if p.Ready == nil {
		return nil
	}
	err := Poll(func() error {
		if !p.Running() {
			return GiveUp(errors.New("it exited"))
		}
		return p.Ready()
	})
	if err != nil {
		return fmt.Errorf("%s is not ready: %w\n%s", p.Name, err, p.LogTail(20))
	}
	return nil
}

func (p *Process) current() (*exec.Cmd, chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cmd, p.exited
}

// Running says whether the program has started and not yet exited.
func (p *Process) Running() bool {
	cmd, exited := p.current()
	select {
	case <-exited:
		return false
	default:
		return cmd != nil
	}
}

// PID is that of the latest start, or 0.
func (p *Process) PID() int {
	if cmd, _ := p.current(); cmd != nil {
		return cmd.Process.Pid
	}
	return 0
}

// Stop sends a signal, waits for the program to exit, and returns its exit status (-1 when the
// signal killed it).
func (p *Process) Stop(signal syscall.Signal) int {
	cmd, exited := p.current()
	if cmd == nil {
		return 0
	}
	_ = cmd.Process.Signal(signal)
	<-exited
	return cmd.ProcessState.ExitCode()
}

// Hang stops the program for a while with SIGSTOP. Its connections stay open and get no answer.
func (p *Process) Hang(duration time.Duration) error {
	cmd, _ := p.current()
	if !p.Running() {
		return fmt.Errorf("%s is not running", p.Name)
	}
	if err := cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	time.Sleep(duration)
	return cmd.Process.Signal(syscall.SIGCONT)
}

// Kill ends the program with SIGKILL.
func (p *Process) Kill() { p.Stop(syscall.SIGKILL) }

// Restart kills the program and starts it again.
func (p *Process) Restart() error {
	p.Kill()
	return p.Start()
}

// Log is all that the program has printed, over every start.
func (p *Process) Log() string {
	log, _ := os.ReadFile(p.logFile)
	return string(log)
}

// LogTail is the last lines of Log.
func (p *Process) LogTail(count int) string {
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
