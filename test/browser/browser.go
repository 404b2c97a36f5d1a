// Package browser drives a headless Chromium for tests, over its DevTools pipe.
package browser

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"
)

const patience = 60 * time.Second

// Browser is one Chromium. Its tabs must be used one at a time.
type Browser struct {
	commands *os.File
	replies  *os.File
	reader   *bufio.Reader
	lastID   int
	// complaints are uncaught exceptions and content-policy violations.
	complaints []string
}

// Start runs $CHROMIUM, or a Chromium from PATH, until the test ends. Without one it skips the test.
func Start(t testing.TB) *Browser {
	t.Helper()
	programs := []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(programs, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 {
		t.Skip("no Chromium on PATH or in $CHROMIUM")
	}
	profile, err := os.MkdirTemp("", "headroom-chromium-")
	must(t, err)
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--hide-scrollbars", "--disable-gpu", "--disable-quic",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	theirInput, commands, err := os.Pipe()
	must(t, err)
	replies, theirOutput, err := os.Pipe()
	must(t, err)
	process := exec.Command(programs[found], args...)
	process.ExtraFiles = []*os.File{theirInput, theirOutput}
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, process.Start())
	_, _ = theirInput.Close(), theirOutput.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
		_, _, _, _ = process.Wait(), commands.Close(), replies.Close(), os.RemoveAll(profile)
	})
	return &Browser{commands: commands, replies: replies, reader: bufio.NewReader(replies)}
}

type message struct {
	ID        int             `json:"id,omitempty"`
	SessionID string          `json:"sessionId,omitempty"`
	Method    string          `json:"method,omitempty"`
	Params    json.RawMessage `json:"params,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	Error     json.RawMessage `json:"error,omitempty"`
}

type params = map[string]any

// call sends one command and decodes its result, noting the events that arrive meanwhile.
func call[Result any](t testing.TB, b *Browser, session, method string, arguments params) (result Result) {
	t.Helper()
	b.lastID++
	request := message{ID: b.lastID, SessionID: session, Method: method}
	var err error
	request.Params, err = json.Marshal(arguments)
	must(t, err)
	data, err := json.Marshal(request)
	must(t, err)
	_, err = b.commands.Write(append(data, 0))
	must(t, err)
	must(t, b.replies.SetReadDeadline(time.Now().Add(patience)))
	for {
		data, err := b.reader.ReadBytes(0)
		must(t, err)
		var reply message
		must(t, json.Unmarshal(data[:len(data)-1], &reply))
		switch {
		case reply.ID == request.ID && reply.Error != nil:
			t.Fatalf("%s: %s", method, reply.Error)
		case reply.ID == request.ID:
			must(t, json.Unmarshal(reply.Result, &result))
			return result
		case reply.Method == "Runtime.exceptionThrown",
			reply.Method == "Log.entryAdded" && bytes.Contains(reply.Params, []byte(`"source":"security"`)):
			b.complaints = append(b.complaints, string(reply.Params))
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var loopbackAddress = regexp.MustCompile(`http://127\.0\.0\.1:\d+/\w+/`)

// AwaitAddress waits until a program has printed the address of its page.
func AwaitAddress(t testing.TB, printed func() string) string {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(30 * time.Millisecond) {
		if address := loopbackAddress.FindString(printed()); address != "" {
			return address
		}
	}
	t.Fatalf("no address in %q", printed())
	return ""
}
