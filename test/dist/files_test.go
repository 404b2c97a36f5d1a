//go:build node

// Package dist tests a built release as a user gets it.
package dist

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

const pluginArchive = "kubectl-headroom_*_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func folderOf(t *testing.T, variable string) string {
	t.Helper()
	folder := os.Getenv(variable)
	if folder == "" {
		t.Skip(variable, "names no release; see make dist-test")
	}
	return folder
}

func only(t *testing.T, folder, pattern string) string {
	t.Helper()
	matches := must(filepath.Glob(filepath.Join(folder, pattern)))
	if len(matches) != 1 {
		t.Fatalf("%s has %d files like %s; run make dist", folder, len(matches), pattern)
	}
	return matches[0]
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, args, err, &stderr)
	}
	return string(output)
}

func sumOf(path string) string { return fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(path)))) }

func TestEveryFileHasItsChecksum(t *testing.T) {
	dist := folderOf(t, "HEADROOM_DIST")
	sums := string(must(os.ReadFile(only(t, dist, "checksums.txt"))))
	for _, path := range must(filepath.Glob(filepath.Join(dist, "*headroom*"))) {
		if line := sumOf(path) + "  " + filepath.Base(path) + "\n"; !strings.Contains(sums, line) {
			t.Errorf("checksums.txt lacks %s", line)
		}
	}
}

func TestTheKrewManifestListsEveryArchive(t *testing.T) {
	dist := folderOf(t, "HEADROOM_DIST")
	var krew struct {
		Spec struct {
			Platforms []struct{ URI, SHA256, Bin string }
		}
	}
	sandbox.Must(t, yaml.Unmarshal(must(os.ReadFile(only(t, dist, "headroom.yaml"))), &krew))
	if archives := must(filepath.Glob(filepath.Join(dist, "kubectl-headroom_*"))); len(archives) != len(krew.Spec.Platforms) {
		t.Errorf("it has %d platforms for %s", len(krew.Spec.Platforms), archives)
	}
	for _, platform := range krew.Spec.Platforms {
		program := "kubectl-headroom"
		if strings.HasSuffix(platform.URI, ".zip") {
			program += ".exe"
		}
		if platform.SHA256 != sumOf(only(t, dist, filepath.Base(platform.URI))) || platform.Bin != program {
			t.Errorf("wrong checksum or program: %+v", platform)
		}
	}
}

func TestTheArchiveIsAPluginThatKubectlCompletes(t *testing.T) {
	archive, folder := only(t, folderOf(t, "HEADROOM_DIST"), pluginArchive), t.TempDir()
	run(t, "tar", "-xzf", archive, "-C", folder)
	only(t, folder, "LICENSE")
	kubectl := must(sandbox.Program("kubectl"))
	t.Setenv("PATH", strings.Join([]string{folder, filepath.Dir(kubectl), os.Getenv("PATH")}, string(os.PathListSeparator)))
	if got := run(t, kubectl, "__complete", "headroom", "dia"); !strings.HasPrefix(got, "diagnose\t") {
		t.Errorf("kubectl completes `headroom dia` as %q", got)
	}
	if got, version := run(t, kubectl, "headroom", "version"), strings.Split(filepath.Base(archive), "_")[1]; !strings.Contains(got, version) {
		t.Errorf("the plugin of %s says %s", version, got)
	}
}
