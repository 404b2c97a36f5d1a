// Command dist packs built binaries into a release. `make dist` runs it from the repository's root.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A version must suit Helm, krew and an image tag at once, which rules out build metadata.
var versionPattern = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

type release struct {
	version, downloadURL string
	// source is the repository; binaries holds a folder os/arch for each platform.
	source, binaries, out           string
	pluginPlatforms, imagePlatforms []string
}

func main() {
	r := release{source: "."}
	flag.StringVar(&r.version, "version", "", "the release, as v1.2.3")
	flag.StringVar(&r.binaries, "binaries", "", "the folder that holds os/arch/program")
	flag.StringVar(&r.out, "out", "dist", "the folder to write to, which holds the packaged chart")
	flag.StringVar(&r.downloadURL, "download-url", "", "where the archives will be served from")
	plugins := flag.String("plugin-platforms", "", "os/arch pairs to pack the plugin for")
	images := flag.String("image-platforms", "", "os/arch pairs to put in the image")
	flag.Parse()
	r.pluginPlatforms, r.imagePlatforms = strings.Fields(*plugins), strings.Fields(*images)
	if err := r.pack(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func (r release) pack() error {
	if !versionPattern.MatchString(r.version) {
		return fmt.Errorf("version %q is not like v1.2.3 or v1.2.3-rc.1", r.version)
	}
	files, err := r.plugins()
	if err != nil {
		return err
	}
	chartName := "headroom-" + strings.TrimPrefix(r.version, "v") + ".tgz"
	chart, err := readFile(filepath.Join(r.out, chartName), chartName, 0o644)
	if err != nil {
		return err
	}
	files = append(files, chart)
	if len(r.imagePlatforms) > 0 {
		image, err := r.image()
		if err != nil {
			return err
		}
		if err := runImage(image.data, r.version); err != nil {
			return fmt.Errorf("%s: %w", image.name, err)
		}
		files = append(files, image)
	}
	for _, f := range append(files, checksums(files)) {
		path := filepath.Join(r.out, f.name)
		if err := os.WriteFile(path, f.data, 0o644); err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}

func checksums(files []file) file {
	sums := file{name: "checksums.txt"}
	for _, f := range files {
		sums.data = fmt.Appendf(sums.data, "%x  %s\n", sha256.Sum256(f.data), f.name)
	}
	return sums
}
