package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/internal/cli/gitops/download"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// A kustomizeRun builds one directory of an artifact.
type kustomizeRun struct {
	*artifact
	dir entry
	// flux is nil for the directory that the user named.
	flux  *kustomization
	fetch bool
	// scratch is an empty directory for Flux's generator, which works only on disk.
	scratch string

	// topName and topText are the kustomization that is served in place of the directory's own.
	topName string
	topText []byte
	// read are the kustomizations in the order of reading, so each comes before its bases.
	read []*kustomizationFile
	// verbatim holds the files that generators take as they are.
	verbatim map[string]bool
	// keepsOrigins is set when the build itself asks for origin annotations.
	keepsOrigins bool
	// fault is the first one in a file. Kustomize drops or rewords the errors of its file system.
	fault error
	// remotes are the bases and files that were or would be downloaded.
	remotes []Gap
	strays  []string
}

func (r *kustomizeRun) build(ctx context.Context) (resmap.ResMap, error) {
	r.verbatim = map[string]bool{}
	if err := r.generateTop(); err != nil {
		return nil, err
	}
	built, err := r.kustomize(ctx)
	switch {
	case r.fault != nil:
		return nil, r.fault
	case err != nil && len(r.remotes) > 0:
		return nil, unavailable(r.tidy(err))
	case err != nil:
		return nil, r.locateFailure(err)
	}
	return built, nil
}

// generateTop has Flux's library lay the Flux Kustomization's settings over the directory's kustomization.
func (r *kustomizeRun) generateTop() error {
	top, err := r.loadTop()
	if err != nil {
		return err
	}
	settings := unstructured.Unstructured{}
	if r.flux != nil {
		if err := settings.UnmarshalJSON(r.flux.object.JSON); err != nil {
			return r.flux.object.Fault("", err.Error())
		}
		// The API server drops empty fields, which the generator would refuse.
		spec, _ := settings.Object["spec"].(map[string]any)
		maps.DeleteFunc(spec, func(_ string, value any) bool { return value == nil })
		components, err := r.fluxComponents()
		if err != nil {
			return err
		}
		// The generator would look for them in the scratch directory.
		unstructured.RemoveNestedField(settings.Object, "spec", "components")
		unstructured.RemoveNestedField(settings.Object, "spec", "buildMetadata")
		top.Components = append(top.Components, components...)
		top.BuildMetadata = append(top.BuildMetadata, r.flux.Spec.BuildMetadata...)
	}
	if r.keepsOrigins = slices.Contains(top.BuildMetadata, types.OriginAnnotations); !r.keepsOrigins {
		top.BuildMetadata = append(top.BuildMetadata, types.OriginAnnotations)
	}
	text, err := yaml.Marshal(top)
	if err == nil {
		err = os.WriteFile(filepath.Join(r.scratch, konfig.DefaultKustomizationFileName()), text, 0o600)
	}
	if err != nil {
		return err
	}
	if r.topText, _, _, err = fluxkustomize.NewGenerator("", settings).GenerateManifest(r.scratch); err != nil && r.flux != nil {
		return r.flux.object.Fault("spec", err.Error())
	}
	return err
}

func (r *kustomizeRun) kustomizationIn(dir string) (entry, bool) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if found, err := r.find(path.Join(dir, name)); !errors.Is(err, errMissing) && !errors.Is(err, errIgnored) && !found.isDir {
			found.name = path.Join(dir, name)
			return found, true
		}
	}
	return entry{}, false
}

// loadTop reads the directory's kustomization, or lists its manifests as Flux does where it has none.
func (r *kustomizeRun) loadTop() (*types.Kustomization, error) {
	if found, ok := r.kustomizationIn(r.dir.name); ok {
		if _, err := r.find(found.name); err != nil {
			return nil, &manifest.Error{File: r.repository.shown(found.name), Cause: "the file " + err.Error()}
		}
		r.topName = found.name
		return r.loadKustomization(found)
	}
	r.topName = path.Join(r.dir.name, konfig.DefaultKustomizationFileName())
	top := &types.Kustomization{}
	return top, walker{artifact: r.artifact, visit: func(name string, found entry) error {
		listed, err := r.lists(name, found)
		if listed {
			top.Resources = append(top.Resources, "./"+name)
		}
		if listed && found.isDir {
			return fs.SkipDir
		}
		return err
	}}.walk(".", r.dir)
}

// lists says whether a generated kustomization lists an entry as a resource.
func (r *kustomizeRun) lists(name string, found entry) (bool, error) {
	if r.excludes(found) {
		return false, fs.SkipDir
	}
	if found.isDir {
		if _, ok := r.kustomizationIn(found.name); ok {
			return true, nil
		}
		if chart, err := r.find(path.Join(found.name, chartFile)); err == nil {
			r.strays = append(r.strays, r.repository.shown(path.Dir(chart.source)))
			return false, fs.SkipDir
		}
		return false, nil
	}
	if extension := path.Ext(name); extension != ".yaml" && extension != ".yml" {
		return false, nil
	}
	parsed, err := r.repository.parse(found.source)
	if err == nil {
		err = checkResources(parsed)
	}
	if err != nil {
		if data, readErr := r.repository.read(found.source); readErr == nil && manifest.IsStray(data) {
			r.strays = append(r.strays, r.repository.shown(found.source))
			return false, nil
		}
	}
	return err == nil, err
}

func (r *kustomizeRun) fluxComponents() (kept []string, err error) {
	for i, component := range r.flux.Spec.Components {
		found, err := r.find(path.Join(r.dir.name, component))
		if isRemote(component) || path.IsAbs(component) {
			err = errOutside
		}
		switch {
		case errors.Is(err, errMissing) && r.flux.Spec.IgnoreMissingComponents:
		case err != nil && hasVariable(component):
			return nil, unavailable("its component " + component + " has an unknown variable")
		case err != nil:
			return nil, r.flux.object.Fault(fmt.Sprintf("spec.components[%d]", i), fmt.Sprintf("component %s %v", component, err))
		case !r.excludes(found):
			kept = append(kept, component)
		}
	}
	return kept, nil
}

// kustomizeGlobals guards kustomize's OpenAPI schema and the default HTTP transport.
var kustomizeGlobals sync.Mutex

// kustomize runs with the options of Flux's own Build. That function parses Kubernetes' OpenAPI schema
// again for every call, which would take most of the time of a large repository.
func (r *kustomizeRun) kustomize(ctx context.Context) (built resmap.ResMap, err error) {
	kustomizeGlobals.Lock()
	defer kustomizeGlobals.Unlock()
	// Kustomize takes a URL wherever it takes a file, and has no option for its HTTP client.
	original := http.DefaultTransport
	http.DefaultTransport = remoteFiles{run: r, next: download.Bounded(ctx, original)}
	defer func() {
		http.DefaultTransport = original
		if slices.ContainsFunc(r.read, func(k *kustomizationFile) bool { return k.first().Field("openapi").Exists() }) {
			openapi.ResetOpenAPI()
		}
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize failed on its input: %v", cause)
		}
	}()
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	return krusty.MakeKustomizer(options).Run(newFileSystem(r), r.repository.onDisk(r.dir.name))
}
