package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/render"
)

var fileRead = regexp.MustCompile(`\.Files\.Get "([^"]+)"`)

// MissingFiles lists the files that a chart's own templates read with .Files.Get but that the chart
// lacks. Helm reads such a file as empty. The chart must come from Load, which enforces the size limits.
func MissingFiles(c *render.Chart) []string {
	expanded, err := gzip.NewReader(bytes.NewReader(c.Archive))
	if err != nil {
		return nil
	}
	var read []string
	present, entries := map[string]bool{}, tar.NewReader(expanded)
	for header, err := entries.Next(); err == nil; header, err = entries.Next() {
		name, _ := chartPath(header.Name)
		if present[name] = true; strings.HasPrefix(name, "templates/") {
			source, _ := io.ReadAll(io.LimitReader(entries, render.Mebibyte))
			for _, match := range fileRead.FindAllSubmatch(source, -1) {
				read = append(read, string(match[1]))
			}
		}
	}
	slices.Sort(read)
	return slices.DeleteFunc(slices.Compact(read), func(name string) bool { return present[name] })
}
