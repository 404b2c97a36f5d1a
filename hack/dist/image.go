package main

import (
	"encoding/json"
	"errors"
	"path"
	"path/filepath"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

// These match the Dockerfile's last stage.
const (
	programFolder = "usr/local/bin"
	serverName    = "webhook"
	imageUser     = "65532:65532"
)

var schemaVersion = specs.Versioned{SchemaVersion: 2}

// layout collects the files of an OCI image layout. It keeps the errors for the end.
type layout struct {
	files []file
	err   error
}

func blobPath(id digest.Digest) string {
	return path.Join(oci.ImageBlobsDir, id.Algorithm().String(), id.Encoded())
}

func (l *layout) addBlob(mediaType string, data []byte) oci.Descriptor {
	id := digest.FromBytes(data)
	l.files = append(l.files, file{name: blobPath(id), mode: 0o644, data: data})
	return oci.Descriptor{MediaType: mediaType, Digest: id, Size: int64(len(data))}
}

func (l *layout) check(data []byte, err error) []byte {
	l.err = errors.Join(l.err, err)
	return data
}

// image returns an archive of a layout with one image for all platforms.
func (r release) image() (file, error) {
	l := &layout{}
	platforms := oci.Index{Versioned: schemaVersion, MediaType: oci.MediaTypeImageIndex}
	for _, platform := range r.imagePlatforms {
		system, arch, _ := strings.Cut(platform, "/")
		platforms.Manifests = append(platforms.Manifests, r.addImage(l, oci.Platform{OS: system, Architecture: arch}))
	}
	tagged := l.addBlob(oci.MediaTypeImageIndex, l.check(json.Marshal(platforms)))
	tagged.Annotations = map[string]string{oci.AnnotationRefName: r.version}
	root := oci.Index{Versioned: schemaVersion, MediaType: oci.MediaTypeImageIndex, Manifests: []oci.Descriptor{tagged}}
	l.files = append(l.files,
		file{name: oci.ImageIndexFile, mode: 0o644, data: l.check(json.Marshal(root))},
		file{name: oci.ImageLayoutFile, mode: 0o644, data: l.check(json.Marshal(oci.ImageLayout{Version: oci.ImageLayoutVersion}))})
	data := l.check(tarOf(l.files))
	return file{name: "headroom-image_" + r.version + ".oci.tar", data: data}, l.err
}

func (r release) addImage(l *layout, platform oci.Platform) oci.Descriptor {
	files := []file{{name: "usr/", mode: 0o755}, {name: "usr/local/", mode: 0o755}, {name: programFolder + "/", mode: 0o755}}
	for _, name := range []string{serverName, pluginName} {
		program, err := readFile(filepath.Join(r.binaries, platform.OS, platform.Architecture, name), path.Join(programFolder, name), 0o755)
		l.err = errors.Join(l.err, err)
		files = append(files, program)
	}
	layer := l.check(tarOf(files))
	config := oci.Image{
		Platform: platform,
		RootFS:   oci.RootFS{Type: "layers", DiffIDs: []digest.Digest{digest.FromBytes(layer)}},
		Config: oci.ImageConfig{
			User:       imageUser,
			Env:        []string{"PATH=/" + programFolder},
			Entrypoint: []string{path.Join("/", programFolder, serverName)},
			Labels:     map[string]string{oci.AnnotationVersion: r.version, oci.AnnotationLicenses: "Apache-2.0"},
		},
	}
	image := l.addBlob(oci.MediaTypeImageManifest, l.check(json.Marshal(oci.Manifest{
		Versioned: schemaVersion,
		MediaType: oci.MediaTypeImageManifest,
		Config:    l.addBlob(oci.MediaTypeImageConfig, l.check(json.Marshal(config))),
		Layers:    []oci.Descriptor{l.addBlob(oci.MediaTypeImageLayerGzip, l.check(gzipped(layer)))},
	})))
	image.Platform = &platform
	return image
}
