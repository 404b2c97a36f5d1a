package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

const (
	pluginName    = "kubectl-headroom"
	completerName = "kubectl_complete-headroom"
)

const krewHead = `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: headroom
spec:
  version: %s
  shortDescription: See if an application will run, or why it does not
  description: |
    Judges Cozystack applications, HelmReleases and plain manifests against quotas,
    storage and nodes before they are applied, and finds the root cause of a stuck one.
  platforms:
`

const krewPlatform = `    - selector:
        matchLabels: {os: %s, arch: %s}
      uri: %q
      sha256: "%x"
      bin: %s
`

// plugins returns an archive for each platform, and the krew manifest that lists them.
func (r release) plugins() ([]file, error) {
	var files []file
	krew := fmt.Appendf(nil, krewHead, r.version)
	for _, platform := range r.pluginPlatforms {
		system, arch, _ := strings.Cut(platform, "/")
		archive, program, err := r.plugin(system, arch)
		if err != nil {
			return nil, err
		}
		uri := archive.name
		if r.downloadURL != "" {
			uri = strings.TrimSuffix(r.downloadURL, "/") + "/" + uri
		}
		krew = fmt.Appendf(krew, krewPlatform, system, arch, uri, sha256.Sum256(archive.data), program)
		files = append(files, archive)
	}
	return append(files, file{name: "headroom.yaml", data: krew}), nil
}

func (r release) plugin(system, arch string) (archive file, program string, err error) {
	program, extension, pack := pluginName, "tar.gz", tarGzOf
	if system == "windows" {
		program, extension, pack = pluginName+".exe", "zip", zipOf
	}
	binary, binaryErr := readFile(filepath.Join(r.binaries, system, arch, program), program, 0o755)
	completer, completerErr := readFile(filepath.Join(r.source, "cmd", pluginName, completerName), completerName, 0o755)
	licence, licenceErr := readFile(filepath.Join(r.source, "LICENSE"), "LICENSE", 0o644)
	if err := errors.Join(binaryErr, completerErr, licenceErr); err != nil {
		return file{}, "", err
	}
	archive.name = fmt.Sprintf("%s_%s_%s_%s.%s", pluginName, r.version, system, arch, extension)
	archive.data, err = pack([]file{binary, completer, licence})
	return archive, program, err
}
