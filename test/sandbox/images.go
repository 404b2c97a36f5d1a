package sandbox

import (
	"archive/tar"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing/fstest"
)

const (
	// Registry serves the real node's images, over plain HTTP.
	Registry = "127.0.0.1:5000"
	// Busybox is an image that is there from the start. It runs as root unless a pod says otherwise.
	Busybox = Registry + "/busybox:1"
)

func (s *Sandbox) startRegistry() error {
	registry, err := s.newProgram("crane", "registry", "serve", "--address="+Registry)
	if err != nil {
		return err
	}
	registry.Ready = answers(probeClient, "http://"+Registry+"/v2/")
	if err := registry.Start(); err != nil {
		return err
	}
	files, err := s.busyboxFiles()
	if err != nil {
		return err
	}
	if err := s.PushImage(Busybox, files, "--env=PATH=/bin"); err != nil {
		return err
	}
	return s.Crane("mutate", Busybox, "--entrypoint=/bin/sleep,inf", "--tag="+Registry+"/pause:1").Err()
}

func (s *Sandbox) busyboxFiles() (fs.FS, error) {
	path, err := Program("busybox")
	if err != nil {
		return nil, err
	}
	applets := s.Run(path, "", "--list")
	files := fstest.MapFS{}
	for applet := range strings.FieldsSeq(applets.Stdout) {
		files["bin/"+applet] = &fstest.MapFile{Mode: fs.ModeSymlink | 0o777, Data: []byte("busybox")}
	}
	program, err := os.ReadFile(path)
	files["bin/busybox"] = &fstest.MapFile{Mode: 0o755, Data: program}
	return files, errors.Join(err, applets.Err())
}

// Crane runs the real crane, which reads and writes the images in Registry.
func (s *Sandbox) Crane(args ...string) Output { return s.runProgram("crane", "", args...) }

// PushImage makes an image of files, for this machine's platform. The settings are flags of
// `crane mutate`, such as "--entrypoint=/app".
func (s *Sandbox) PushImage(reference string, files fs.FS, settings ...string) error {
	layer, err := os.CreateTemp(s.Dir, "layer-")
	if err != nil {
		return err
	}
	defer os.Remove(layer.Name())
	writer := tar.NewWriter(layer)
	if err := errors.Join(writer.AddFS(files), writer.Close(), layer.Close()); err != nil {
		return err
	}
	if err := s.Crane("append", "--oci-empty-base", "--new_layer="+layer.Name(), "--new_tag="+reference).Err(); err != nil {
		return err
	}
	return s.Crane(append([]string{"mutate", reference, "--set-platform=linux/" + runtime.GOARCH}, settings...)...).Err()
}

// PushArchive pushes a tar of an OCI layout, or one that `docker save` would write.
func (s *Sandbox) PushArchive(reference, archive string) error {
	layout, err := os.MkdirTemp(s.Dir, "layout-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(layout)
	if err := s.Run("tar", "", "--extract", "--no-same-owner", "--file="+archive, "--directory="+layout).Err(); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(layout, "index.json")); err != nil {
		return s.Crane("push", archive, reference).Err()
	}
	return s.Crane("push", layout, reference).Err()
}

// PushHeadroom makes an image like the Dockerfile's of a directory of static programs: webhook and,
// for `helm test`, kubectl-headroom.
func (s *Sandbox) PushHeadroom(reference, programs string) error {
	entries, err := os.ReadDir(programs)
	files := fstest.MapFS{}
	for _, entry := range entries {
		program, unreadable := os.ReadFile(filepath.Join(programs, entry.Name()))
		files["usr/local/bin/"+entry.Name()] = &fstest.MapFile{Mode: 0o755, Data: program}
		err = errors.Join(err, unreadable)
	}
	if err != nil {
		return err
	}
	return s.PushImage(reference, files, "--entrypoint=/usr/local/bin/webhook", "--env=PATH=/usr/local/bin", "--user=65532:65532")
}
