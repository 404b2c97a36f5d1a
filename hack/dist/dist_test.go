package main

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const here = runtime.GOOS + "/" + runtime.GOARCH

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// built is a release whose programs are scripts that print a version.
func built(t *testing.T, says string) release {
	r := release{
		version: "v1.2.3", downloadURL: "https://example.com/v1.2.3/", source: "../..", binaries: t.TempDir(), out: t.TempDir(),
		pluginPlatforms: []string{"linux/s390x", "windows/amd64"}, imagePlatforms: []string{"linux/s390x", here},
	}
	paths := []string{filepath.Join(r.out, "headroom-1.2.3.tgz"), filepath.Join(r.binaries, "windows/amd64/kubectl-headroom.exe")}
	for _, platform := range r.imagePlatforms {
		paths = append(paths, filepath.Join(r.binaries, platform, serverName), filepath.Join(r.binaries, platform, pluginName))
	}
	for _, path := range paths {
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, []byte("#!/bin/sh\necho "+says+" # "+filepath.Base(filepath.Dir(path))), 0o600))
	}
	return r
}

func TestReleaseIsCompleteAndSummed(t *testing.T) {
	r := built(t, "v1.2.3")
	must(0, r.pack())
	read := func(name string) []byte { return must(os.ReadFile(filepath.Join(r.out, name))) }
	sum := func(name string) string { return fmt.Sprintf("%x", sha256.Sum256(read(name))) }
	const linux, windows = "kubectl-headroom_v1.2.3_linux_s390x.tar.gz", "kubectl-headroom_v1.2.3_windows_amd64.zip"

	var sums string
	for _, name := range []string{linux, windows, "headroom.yaml", "headroom-1.2.3.tgz", "headroom-image_v1.2.3.oci.tar"} {
		sums += sum(name) + "  " + name + "\n"
	}
	must(0, r.pack())
	if diff := cmp.Diff(sums, string(read("checksums.txt"))); diff != "" {
		t.Errorf("checksums after packing twice (-want +got)\n%s", diff)
	}

	type platform struct{ URI, SHA256, Bin string }
	var krew struct {
		Spec struct{ Platforms []platform }
	}
	must(0, yaml.Unmarshal(read("headroom.yaml"), &krew))
	want := []platform{{r.downloadURL + linux, sum(linux), pluginName}, {r.downloadURL + windows, sum(windows), pluginName + ".exe"}}
	if diff := cmp.Diff(want, krew.Spec.Platforms); diff != "" {
		t.Errorf("krew manifest (-want +got)\n%s", diff)
	}

	files := must(untarGz(read(linux)))
	if names := slices.Sorted(maps.Keys(files)); !slices.Equal(names, []string{"LICENSE", pluginName, completerName}) || files[pluginName].mode != 0o755 {
		t.Errorf("the archive holds %v, the plugin with mode %o", names, files[pluginName].mode)
	}
	zipped := must(zip.OpenReader(filepath.Join(r.out, windows)))
	defer zipped.Close()
	if name := zipped.File[0].Name; name != pluginName+".exe" {
		t.Errorf("the zip starts with %s", name)
	}
}

func TestImageThatSaysAnotherVersionIsRefused(t *testing.T) {
	const want = `headroom-image_v1.2.3.oci.tar: /usr/local/bin/webhook --version says "devel", not v1.2.3`
	if err := built(t, "devel").pack(); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestVersionMustSuitHelmKrewAndTags(t *testing.T) {
	for _, version := range []string{"", "1.2.3", "v1.2", "v1.2.3+dirty"} {
		if err := (release{version: version}).pack(); err == nil || !strings.HasSuffix(err.Error(), "is not like v1.2.3 or v1.2.3-rc.1") {
			t.Errorf("%q: got %v", version, err)
		}
	}
}
