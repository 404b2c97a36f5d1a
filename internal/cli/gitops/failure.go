package gitops

import (
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/text"
)

// locateFailure finds the innermost kustomization that one of kustomize's own errors speaks of.
func (r *kustomizeRun) locateFailure(failure error) error {
	message, cause := failure.Error(), "kustomize: "+r.tidy(failure)
	for _, k := range slices.Backward(r.read) {
		root := k.first()
		for _, at := range slices.Backward(slices.Concat(root.Field("resources").Items(), root.Field("components").Items())) {
			if strings.Contains(message, "'"+at.Text()+"'") && (k.dir == r.dir.name || strings.Contains(message, r.repository.onDisk(k.dir)+"'")) {
				return r.innerFailure(k, at, cause)
			}
		}
		if k.dir != r.dir.name && strings.Contains(message, r.repository.onDisk(k.dir)+"'") {
			return r.patchFault(k, cause)
		}
	}
	return r.topFault(cause)
}

// innerFailure blames the kustomization of a listed directory, or else the line that lists it.
func (r *kustomizeRun) innerFailure(k *kustomizationFile, at manifest.Node, cause string) error {
	for _, inner := range r.read {
		if inner.dir == path.Join(k.dir, at.Text()) && !strings.Contains(cause, "already registered") && !strings.Contains(cause, "cycle") {
			return r.patchFault(inner, cause)
		}
	}
	return k.fault(at, "%s", cause)
}

// patchFault blames the patch that an error names. Patches are where a build fails once all of its files have been found.
func (r *kustomizeRun) patchFault(k *kustomizationFile, cause string) error {
	at := k.first()
	for _, field := range []string{"replacements", "patchesJson6902", "patchesStrategicMerge", "patches"} {
		for _, item := range k.first().Field(field).Items() {
			at = k.first().Field(field)
			documents, place := r.patchOf(k, item)
			for _, document := range documents {
				name, written := document.Field("metadata", "name").Text(), item.Field("path").Text()
				if (name != "" && strings.Contains(cause, "/"+name+".")) || (written != "" && strings.Contains(cause, "path: "+written)) {
					file, line := place(document.Line())
					return &manifest.Error{File: file, Line: line, Cause: cause}
				}
			}
		}
	}
	return k.fault(at, "%s", cause)
}

func (r *kustomizeRun) topFault(cause string) error {
	hasOwn := len(r.read) > 0 && r.read[0].dir == r.dir.name
	switch {
	case hasOwn && (r.flux == nil || len(r.flux.Spec.Patches) == 0 || r.read[0].first().Field("patches").Exists()):
		return r.patchFault(r.read[0], cause)
	case r.flux == nil:
		return &manifest.Error{File: r.repository.shown(r.dir.name), Cause: cause}
	case len(r.flux.Spec.Patches) > 0:
		return r.flux.object.Fault("spec.patches", cause)
	}
	return r.flux.object.Fault("spec.path", cause)
}

// accumulation is the chain of directories with which kustomize starts its errors, and its remark that a file is no directory.
var accumulation = regexp.MustCompile(`^(accumulating (resources|components): |accumulateDirectory: "?|accumulation err='accumulating resources from '[^']*': \S+ is a directory': |recursed (accumulation of path|merging from path) '[^']*': |accumulation err=')+|': must build at directory: .*$`)

func (r *kustomizeRun) tidy(failure error) string {
	const longest = 600
	if cause, ok := errors.AsType[unavailable](failure); ok {
		return string(cause)
	}
	message := strings.ReplaceAll(failure.Error(), r.repository.root+string(filepath.Separator), "")
	return text.Truncate(text.OneLine(userInfo.ReplaceAllString(accumulation.ReplaceAllString(message, ""), "://")), longest)
}
