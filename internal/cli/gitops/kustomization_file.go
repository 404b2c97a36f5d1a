package gitops

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// A kustomizationFile is a kustomization.yaml that a build has read.
type kustomizationFile struct {
	*file
	// dir is its directory in the artifact.
	dir string
}

var (
	// remotePath matches all that kustomize would hand to Git or to an HTTP client.
	remotePath   = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@|github\.com[:/])`)
	fileURL      = regexp.MustCompile(`(?i)^(git::)?file://`)
	userInfo     = regexp.MustCompile(`://[^/@\s]*@`)
	unknownField = regexp.MustCompile(`unknown field "([^"]*)"|struct field \w*\.(\w+)`)
)

func isRemote(written string) bool { return remotePath.MatchString(written) }

// loadKustomization checks every path that a kustomization names, while its line is still known. It
// leaves out the excluded ones, and remote resources unless they are to be downloaded.
func (r *kustomizeRun) loadKustomization(found entry) (*types.Kustomization, error) {
	parsed, err := r.repository.parse(found.source)
	if err != nil {
		return nil, err
	}
	k := &kustomizationFile{parsed, path.Dir(found.name)}
	r.read = append(r.read, k)
	loaded, err := k.decode(found.name == r.topName && r.flux != nil)
	if err != nil {
		return nil, err
	}
	if len(loaded.HelmCharts)+len(loaded.HelmChartInflationGenerator) > 0 {
		return nil, k.fault(k.first().Field("helmCharts"), "helmCharts would run Helm as a plugin, which Flux does not allow: use a HelmRelease")
	}
	lists := []struct {
		field string
		paths *[]string
	}{
		{"resources", &loaded.Resources}, {"bases", &loaded.Bases}, {"components", &loaded.Components}, //nolint:staticcheck // As above.
		{"generators", &loaded.Generators}, {"transformers", &loaded.Transformers}, {"validators", &loaded.Validators},
	}
	for _, list := range lists {
		if *list.paths, err = r.screen(k, list.field, *list.paths); err != nil {
			return nil, err
		}
	}
	if loaded.MetaData == nil {
		// Kustomize refuses a kustomization of which nothing is left.
		loaded.MetaData = &types.ObjectMeta{Name: "kustomization"}
	}
	return loaded, r.checkFiles(k)
}

// decode is lenient for the kustomization that Flux rewrites, which drops its unknown fields.
func (k *kustomizationFile) decode(lenient bool) (*types.Kustomization, error) {
	root, loaded := k.first(), &types.Kustomization{}
	if !root.IsMap() {
		return nil, k.fault(root, "the file is not a kustomization")
	}
	var err error
	if lenient {
		err = yaml.Unmarshal(root.JSON, loaded)
	} else {
		err = loaded.Unmarshal(root.JSON)
	}
	if err != nil {
		at := root
		if match := unknownField.FindStringSubmatch(err.Error()); match != nil {
			at = root.Field(match[1] + match[2])
		}
		_, cause, _ := strings.Cut(err.Error(), "json: ")
		return nil, k.fault(at, "invalid kustomization: %s", cmp.Or(cause, err.Error()))
	}
	return loaded, nil
}

func (r *kustomizeRun) screen(k *kustomizationFile, field string, paths []string) (kept []string, err error) {
	items, isResources := k.first().Field(field).Items(), field == "resources" || field == "bases"
	for i, written := range paths {
		var at manifest.Node
		if i < len(items) {
			at = items[i]
		}
		keep := true
		switch {
		case fileURL.MatchString(written):
			err = k.fault(at, "%s %v", written, errOutside)
		case isRemote(written):
			keep, err = r.screenRemote(k, at, written, isResources)
		case !isResources && field != "components" && strings.ContainsAny(written, "\n{"):
			err = checkBuiltin(k.file, at, []byte(written))
		default:
			keep, err = r.screenLocal(k, at, written, field)
		}
		if err != nil {
			return nil, err
		}
		if keep {
			kept = append(kept, written)
		}
	}
	return kept, nil
}

// screenRemote does without remote resources. Anything else may change the local ones, so those are then not judged.
func (r *kustomizeRun) screenRemote(k *kustomizationFile, at manifest.Node, written string, isResource bool) (keep bool, err error) {
	shown := userInfo.ReplaceAllString(written, "://")
	r.remotes = append(r.remotes, Gap{File: k.name, Line: at.Line(), Cause: shown + " is remote"})
	if !r.fetch && !isResource {
		return false, unavailable(shown + " is downloaded only with --fetch")
	}
	return r.fetch, nil
}

func (r *kustomizeRun) screenLocal(k *kustomizationFile, at manifest.Node, written, field string) (keep bool, err error) {
	found, err := r.findFrom(k, written)
	switch {
	case err != nil && r.repository.excludes(path.Join(k.dir, written), false), err == nil && r.excludes(found):
		return false, nil
	case err != nil:
		return false, k.fault(at, "%s %v", written, err)
	case found.isDir:
		if _, ok := r.kustomizationIn(found.name); !ok {
			return false, k.fault(at, "%s has no %s", written, konfig.DefaultKustomizationFileName())
		}
		return true, nil
	}
	parsed, err := r.repository.parse(found.source)
	if err != nil {
		return false, err
	}
	if field == "resources" || field == "bases" {
		return true, checkResources(parsed)
	}
	return true, checkBuiltin(k.file, at, parsed.text)
}

func (r *kustomizeRun) findFrom(k *kustomizationFile, written string) (entry, error) {
	if filepath.IsAbs(written) {
		return entry{}, errOutside
	}
	return r.find(path.Join(k.dir, filepath.ToSlash(written)))
}

// checkFiles looks for the files of patches and generators.
func (r *kustomizeRun) checkFiles(k *kustomizationFile) error {
	root := k.first()
	var named []manifest.Node
	for _, field := range []string{"configMapGenerator", "secretGenerator"} {
		for _, generator := range root.Field(field).Items() {
			named = slices.Concat(named, generator.Field("files").Items(), generator.Field("envs").Items(), []manifest.Node{generator.Field("env")})
		}
	}
	generatorFiles := len(named)
	for _, field := range []string{"patches", "patchesJson6902", "replacements"} {
		for _, item := range root.Field(field).Items() {
			named = append(named, item.Field("path"))
		}
	}
	named = slices.Concat(named, root.Field("patchesStrategicMerge").Items(), root.Field("configurations").Items(), root.Field("crds").Items())
	for i, at := range named {
		written := at.Text()
		if _, after, keyed := strings.Cut(written, "="); keyed && i < generatorFiles {
			written = after
		}
		if written == "" || isRemote(written) || strings.ContainsAny(written, "\n{") {
			continue
		}
		found, err := r.findFrom(k, written)
		if err != nil {
			return k.fault(at, "%s %v", written, err)
		}
		if i < generatorFiles {
			r.verbatim[found.name] = true
		}
	}
	return nil
}

// checkResources refuses what kustomize would refuse without naming a line.
func checkResources(parsed *file) error {
	for _, node := range parsed.nodes {
		if kind := node.Field("kind").Text(); kind != "" && node.Field("apiVersion").Text() != "" && !strings.HasSuffix(kind, "List") {
			if node.Field("metadata", "name").Text() == "" {
				return parsed.fault(node, "%s has no metadata.name", kind)
			}
			continue
		}
		_, err := manifest.Parse(parsed.name, parsed.text)
		return err
	}
	return nil
}

// checkBuiltin says plainly that no plugin runs. Kustomize itself is also told to load none.
func checkBuiltin(in *file, at manifest.Node, config []byte) error {
	nodes, _ := manifest.ParseNodes("", config) // Kustomize reports a configuration that does not parse.
	for _, node := range nodes {
		if version := node.Field("apiVersion").Text(); version != "" && version != konfig.BuiltinPluginApiVersion {
			return in.fault(at, "%s is a kustomize plugin, and neither Flux nor Headroom runs plugins", node.Field("kind").Text())
		}
	}
	return nil
}
