package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

var errForeignImage = fmt.Errorf("it has nothing for %s/%s", runtime.GOOS, runtime.GOARCH)

// runImage has the image's entry point say which version it is.
func runImage(archive []byte, version string) error {
	program, err := nativeEntrypoint(archive)
	if errors.Is(err, errForeignImage) {
		fmt.Printf("The image was not run: %v.\n", err)
		return nil
	} else if err != nil {
		return err
	}
	return checkVersion(program, version)
}

// nativeEntrypoint reads the archive as a runtime on this machine would.
func nativeEntrypoint(archive []byte) (file, error) {
	files, err := untar(bytes.NewReader(archive))
	if err != nil {
		return file{}, err
	}
	var root, platforms oci.Index
	if err := json.Unmarshal(files[oci.ImageIndexFile].data, &root); err != nil {
		return file{}, err
	}
	if err := json.Unmarshal(files[blobPath(root.Manifests[0].Digest)].data, &platforms); err != nil {
		return file{}, err
	}
	for _, image := range platforms.Manifests {
		if image.Platform.OS == runtime.GOOS && image.Platform.Architecture == runtime.GOARCH {
			return entrypoint(files, image)
		}
	}
	return file{}, errForeignImage
}

func entrypoint(files map[string]file, image oci.Descriptor) (file, error) {
	var manifest oci.Manifest
	var config oci.Image
	if err := json.Unmarshal(files[blobPath(image.Digest)].data, &manifest); err != nil {
		return file{}, err
	}
	if err := json.Unmarshal(files[blobPath(manifest.Config.Digest)].data, &config); err != nil {
		return file{}, err
	}
	layer, err := untarGz(files[blobPath(manifest.Layers[0].Digest)].data)
	if err != nil {
		return file{}, err
	}
	program, found := layer[strings.TrimPrefix(config.Config.Entrypoint[0], "/")]
	if !found {
		return file{}, errors.New("the entry point is not in the image")
	}
	return program, nil
}

func checkVersion(program file, version string) error {
	folder, err := os.MkdirTemp("", "headroom-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, serverName)
	if err := os.WriteFile(path, program.data, fs.FileMode(program.mode)); err != nil {
		return err
	}
	output, err := exec.Command(path, "--version").CombinedOutput()
	said := strings.TrimSpace(string(output))
	if err != nil {
		return fmt.Errorf("/%s --version: %w: %s", program.name, err, said)
	}
	if !strings.Contains(said, version) {
		return fmt.Errorf("/%s --version says %q, not %s", program.name, said, version)
	}
	fmt.Printf("The image's /%s --version says: %s\n", program.name, said)
	return nil
}
