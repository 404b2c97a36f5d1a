// Package library tests charts/library: it renders the init container and runs its command as the
// kubelet would.
package library

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/render/worker"
)

var pool *worker.Pool

func TestMain(m *testing.M) {
	worker.ServeIfWorker()
	pool = worker.NewPool(worker.Options{})
	status := m.Run()
	pool.Close()
	os.Exit(status)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// use renders a chart that passes its values to the library.
func use(t *testing.T, values any) (*render.Output, error) {
	t.Helper()
	root := t.TempDir()
	must(t, os.CopyFS(filepath.Join(root, "charts/library"), os.DirFS("../../charts/library")))
	must(t, os.Mkdir(filepath.Join(root, "templates"), 0o755))
	for name, content := range map[string]string{
		"Chart.yaml":          "{apiVersion: v2, name: app, version: 1.0.0}",
		"templates/pod.yaml":  "apiVersion: v1\nkind: Pod\nspec:\n  initContainers: {{- include \"headroom.preflight\" .Values | nindent 4 }}",
		"templates/NOTES.txt": `{{ include "headroom.notes" (dict "root" $ "kind" .Values.kind "prefix" "db-") }}`,
	} {
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	chart, err := chart.LoadPath(root)
	must(t, err)
	data, err := json.Marshal(values)
	must(t, err)
	return pool.Render(t.Context(), render.Request{Chart: chart, Release: "db-orders", Namespace: "tenant-a", Values: data, Notes: true})
}

type check = map[string]any

func container(t *testing.T, checks ...check) corev1.Container {
	t.Helper()
	output, err := use(t, map[string]any{"checks": checks})
	must(t, err)
	pod, err := manifest.Decode[corev1.Pod](output.Objects[0])
	must(t, err)
	return pod.Spec.InitContainers[0]
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// run returns the termination message. Every $(NAME) that the kubelet would see counts as defined.
func run(t *testing.T, shell string, c corev1.Container, directory string, env ...string) string {
	t.Helper()
	var args []string
	for _, arg := range append(c.Command[1:], c.Args...) {
		args = append(args, reference.ReplaceAllStringFunc(arg, func(match string) string {
			if match == "$$" {
				return "$"
			}
			return "EXPANDED"
		}))
	}
	log := filepath.Join(t.TempDir(), "termination-log")
	command := exec.CommandContext(t.Context(), shell, args...)
	command.Args[0], command.Dir = c.Command[0], directory
	command.Env = append(env, "PATH="+os.Getenv("PATH"), "PREFLIGHT_TERMINATION_LOG="+log)
	printed, err := command.CombinedOutput()
	message, _ := os.ReadFile(log)
	if string(printed) != string(message) || (err == nil) != (len(message) == 0) {
		t.Errorf("error = %v, printed %q, termination message %q", err, printed, message)
	}
	return string(message)
}

// eachShell runs a test under every POSIX shell of this machine. Called sh, bash and BusyBox are ones too.
func eachShell(t *testing.T, test func(t *testing.T, shell string)) {
	for _, name := range []string{"sh", "bash", "busybox"} {
		t.Run(name, func(t *testing.T) {
			shell, err := exec.LookPath(name)
			if err != nil {
				t.Skip(err)
			}
			test(t, shell)
		})
	}
}

func TestPasses(t *testing.T) {
	directory := t.TempDir()
	c := container(t, check{"command": "awk"}, check{"env": "TOKEN"}, check{"file": directory}, check{"writable": directory},
		check{"freeSpace": "1Ki", "path": directory}, check{"memory": "1.5Gi", "container": "app"})
	if ref := c.Env[0].ValueFrom.ResourceFieldRef; ref.ContainerName != "app" || ref.Resource != "limits.memory" || ref.Divisor.String() != "1Mi" {
		t.Errorf("the memory limit comes from %+v", ref)
	}
	eachShell(t, func(t *testing.T, shell string) {
		if message := run(t, shell, c, directory, "TOKEN=x", c.Env[0].Name+"=1536"); message != "" {
			t.Error(message)
		}
		if left, _ := os.ReadDir(directory); len(left) > 0 {
			t.Errorf("left %v behind", left)
		}
	})
}

func TestReportsEveryFailure(t *testing.T) {
	c := container(t, check{"command": "absent-tool", "message": "Use the full image."}, check{"env": "TOKEN"}, check{"file": "absent"},
		check{"writable": "absent"}, check{"freeSpace": "1Gi", "path": "absent"}, check{"freeSpace": "900000Ti", "path": "."},
		check{"memory": 2000000000, "container": "app"})
	const want = `The command absent-tool is not installed. Use the full image.
The variable TOKEN is not set.
absent is missing or cannot be read.
absent is not a writable directory.
absent is missing or cannot be read.
. has SOME free and needs 943718400000Mi.
The memory limit is 1907Mi and must be at least 1908Mi.
`
	eachShell(t, func(t *testing.T, shell string) {
		got := run(t, shell, c, t.TempDir(), "TOKEN=", c.Env[0].Name+"=1907")
		if got = regexp.MustCompile(`has \d+Mi`).ReplaceAllString(got, "has SOME"); got != want {
			t.Errorf("got:\n%s", got)
		}
	})
}

func TestProcessorFlags(t *testing.T) {
	info, _ := os.ReadFile("/proc/cpuinfo")
	present := regexp.MustCompile(`(?m)^(?:flags|Features)\s*: (\w+)`).FindSubmatch(info)
	if present == nil {
		t.Skip("/proc/cpuinfo lists no flags")
	}
	c := container(t, check{"cpuFlag": string(present[1])}, check{"cpuFlag": ".*"})
	eachShell(t, func(t *testing.T, shell string) {
		if got := run(t, shell, c, t.TempDir()); got != "The node's processor lacks .*.\n" {
			t.Errorf("got %q", got)
		}
	})
}

func TestConnections(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().String()
	c := container(t, check{"tcp": address})
	shell, err := exec.LookPath("sh")
	must(t, err)
	open := run(t, shell, c, t.TempDir())
	must(t, listener.Close())
	if _, err := exec.LookPath("nc"); err != nil {
		if want := "The preflight image has no nc to reach " + address + " with.\n"; open != want {
			t.Errorf("got %q", open)
		}
		t.Skip("nc is not installed")
	}
	if closed := run(t, shell, c, t.TempDir()); open != "" || closed != address+" does not accept connections.\n" {
		t.Errorf("got %q while open and %q once closed", open, closed)
	}
}

func TestTextStaysText(t *testing.T) {
	for _, text := range []string{
		"$(touch made)", "`touch made`", `"; touch made; "`, `'; touch made; '`, "$HOME $$ $(HOME) ${x", `a\nb %s \c`,
		"--version", "*", "x=1", "two\nlines: {{ fail 1 }} # é",
	} {
		c := container(t, check{"command": text}, check{"env": text}, check{"file": text, "message": text}, check{"writable": text}, check{"freeSpace": 1, "path": text})
		want := fmt.Sprintf("The command %[1]s is not installed.\nThe variable %[1]s is not set.\n%[1]s is missing or cannot be read. %[1]s\n"+
			"%[1]s is not a writable directory.\n%[1]s is missing or cannot be read.\n", text)
		eachShell(t, func(t *testing.T, shell string) {
			directory := t.TempDir()
			if got := run(t, shell, c, directory); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
			if made, _ := os.ReadDir(directory); len(made) > 0 {
				t.Errorf("%q made %v", text, made)
			}
		})
	}
}

func TestMistakesFailTheRendering(t *testing.T) {
	for want, mistake := range map[string]check{
		"preflight check 0 must have one of command, cpuFlag, env, file, freeSpace, memory, tcp and writable, not [writeable]": {"writeable": "/"},
		"preflight check 0 has an empty file":      {"file": ""},
		`"-l:80" is not host:port`:                 {"tcp": "-l:80"},
		"a freeSpace check needs a path":           {"freeSpace": "1Gi"},
		"a memory check needs a container":         {"memory": "1Gi"},
		`"16GB" is not a size such as 512Mi or 2G`: {"memory": "16GB", "container": "app"},
	} {
		if _, err := use(t, map[string]any{"checks": []check{mistake}}); err == nil || !strings.HasSuffix(err.Error(), ": "+want) {
			t.Errorf("error = %v, want %s", err, want)
		}
	}
}

func TestNotes(t *testing.T) {
	for kind, want := range map[string]string{"Database": "Database/orders", "": "HelmRelease/db-orders"} {
		output, err := use(t, map[string]any{"kind": kind, "checks": []check{{"env": "A"}}})
		must(t, err)
		if !strings.Contains(output.Notes, "\n  kubectl headroom diagnose "+want+" -n tenant-a --watch\n") {
			t.Errorf("got:\n%s", output.Notes)
		}
	}
}
