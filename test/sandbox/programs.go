package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// Root is the root of the repository, found from the working directory.
var Root = sync.OnceValue(func() string {
	start, _ := os.Getwd()
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "test", "tools", "go.mod")); err == nil {
			return dir
		}
	}
	return start
})

// Program finds a pinned program: in KUBEBUILDER_ASSETS, a list of directories like PATH, and
// then where `make tools` puts it.
func Program(name string) (string, error) {
	dirs := append(filepath.SplitList(os.Getenv("KUBEBUILDER_ASSETS")), filepath.Join(Root(), ".tools", "bin"))
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("%s is in none of %v: run `make tools`, or set KUBEBUILDER_ASSETS", name, dirs)
}

// Build compiles a command of this repository, such as "webhook", into bin/ and returns its path.
// Go relinks it only when its sources have changed.
func Build(command string) (string, error) {
	path := filepath.Join(Root(), "bin", "sandbox", command)
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/"+command)
	build.Dir = Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", command, err, output)
	}
	return path, nil
}

// moduleFile is the path of a file in a module that test/tools pins.
func moduleFile(module, file string) (string, error) {
	if dir := os.Getenv(isolatedVariable); dir != "" {
		return filepath.Join(dir, module, file), nil
	}
	download := exec.Command("go", "mod", "download", "-json", module)
	download.Dir = filepath.Join(Root(), "test", "tools")
	output, err := download.Output()
	var info struct{ Dir string }
	if err := errors.Join(err, json.Unmarshal(output, &info)); err != nil {
		return "", fmt.Errorf("finding module %s: %w\n%s", module, err, output)
	}
	return filepath.Join(info.Dir, file), nil
}

func (s *Sandbox) newProgram(name string, args ...string) (*Process, error) {
	path, err := Program(name)
	if err != nil {
		return nil, err
	}
	process := s.NewProcess(name, path, args...)
	// A sandbox lives for minutes, so its programs collect garbage less often to save CPU.
	process.Env = []string{"GOGC=300"}
	return process, nil
}
