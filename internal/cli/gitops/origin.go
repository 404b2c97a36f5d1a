package gitops

import (
	"bytes"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

// An origin finds the fields of a built object in its base and in the patches laid over it. Kustomize
// records only the base's file, so a patch counts where it selects the object and states the value that was built.
type origin struct {
	run *kustomizeRun
	// from may be nil.
	from *resource.Origin
	// built is the object before variables are substituted.
	built *manifest.Object
}

// A fragment is a base, or one document of a patch.
type fragment struct {
	node manifest.Node
	// place turns a line of the node into a place in a file.
	place func(line int) (string, int)
}

func wholeFile(parsed *file) func(int) (string, int) {
	return func(line int) (string, int) { return parsed.name, max(line, 1) }
}

// A match is how far a fragment follows a path.
type match struct {
	depth, line int
	// same is set when the path ends at the scalar that was built.
	same bool
}

// Locate implements manifest.Origin.
func (o *origin) Locate(field values.Path) (string, int) {
	base := o.base()
	best, in := descend(base.node, o.built.Node(), field), base
	for _, patch := range o.patches(base.node) {
		found := o.matchPatch(patch.node, field)
		if found.same {
			return patch.place(found.line)
		}
		if found.depth > best.depth && !best.same {
			best, in = found, patch
		}
	}
	return in.place(best.line)
}

// descend follows a path of the built object through a fragment. Items of lists are paired by name, as a strategic merge pairs them.
func descend(node, built manifest.Node, field values.Path) match {
	found := match{line: node.Line()}
	for _, step := range field {
		next := node.Child(step)
		built = built.Child(step)
		if name := built.Field("name").Text(); step.IsIndex && name != "" {
			items := node.Items()
			if at := slices.IndexFunc(items, func(item manifest.Node) bool { return item.Field("name").Text() == name }); at >= 0 {
				next = items[at]
			} else {
				next = manifest.Node{}
			}
		}
		if node = next; !node.Exists() {
			return found
		}
		found.depth, found.line = found.depth+1, node.Line()
	}
	found.same = node.Exists() && !node.IsMap() && !node.IsList() && bytes.Equal(node.JSON, built.JSON)
	return found
}

// matchPatch takes a strategic merge patch, or a list of JSON patch operations.
func (o *origin) matchPatch(patch manifest.Node, field values.Path) (best match) {
	if !patch.IsList() {
		if len(field) > 0 && field[0].Key == "metadata" && (field.Last() == "name" || field.Last() == "namespace") {
			return match{}
		}
		return descend(patch, o.built.Node(), field)
	}
	for _, operation := range patch.Items() {
		pointer := strings.Split(operation.Field("path").Text(), "/")[1:]
		value, built := operation.Field("value"), o.built.Node()
		if !value.Exists() || len(pointer) > len(field) || !slices.EqualFunc(pointer, field[:len(pointer)], pointsAt) {
			continue
		}
		for _, step := range field[:len(pointer)] {
			built = built.Child(step)
		}
		found := descend(value, built, field[len(pointer):])
		// A later patch may have moved the items of a list, so another index counts where the value is the same.
		exact := !slices.ContainsFunc(field[:len(pointer)], func(step values.Step) bool {
			return step.IsIndex && !slices.Contains(pointer, strconv.Itoa(step.Index))
		})
		if found.depth += len(pointer); found.same || (exact && !best.same && found.depth >= best.depth) {
			best = found
		}
	}
	return best
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

func pointsAt(token string, step values.Step) bool {
	return step.IsIndex || unescapePointer.Replace(token) == step.Key
}

// base finds the object's document, or the generator or the line that stands for it.
func (o *origin) base() fragment {
	r := o.run
	if from := o.from; from != nil && from.Repo == "" {
		found, err := r.find(path.Join(r.dir.name, filepath.ToSlash(from.Path+from.ConfiguredIn)))
		if parsed := r.repository.files[found.source]; err == nil && parsed != nil {
			return fragment{o.documentIn(parsed), wholeFile(parsed)}
		}
	}
	return fragment{place: func(int) (string, int) {
		switch {
		case len(r.remotes) > 0 && r.remotes[0].File != "":
			return r.remotes[0].File, r.remotes[0].Line
		case len(r.read) > 0:
			return r.read[0].name, 1
		}
		return r.repository.shown(r.dir.source), 1
	}}
}

// documentIn allows for prefixes and suffixes, by taking the longest name that the built one holds.
func (o *origin) documentIn(parsed *file) (best manifest.Node) {
	var candidates []manifest.Node
	for _, node := range parsed.nodes {
		candidates = slices.Concat(candidates, []manifest.Node{node}, node.Field("items").Items())
	}
	if o.from.ConfiguredIn != "" {
		candidates = slices.Concat(parsed.first().Field("configMapGenerator").Items(), parsed.first().Field("secretGenerator").Items())
	}
	highest := -1
	for _, node := range candidates {
		if kind := node.Field("kind"); kind.Exists() && kind.Text() != o.built.Kind {
			continue
		}
		name, score := node.Field("metadata", "name").Text()+node.Field("name").Text(), 0
		if strings.Contains(o.built.Meta.Name, name) {
			score = 2 * len(name)
		}
		if node.Field("metadata", "namespace").Text() == o.built.Meta.Namespace {
			score++
		}
		if score > highest {
			best, highest = node, score
		}
	}
	return best
}

// patches lists those that select the object, the last applied first.
func (o *origin) patches(base manifest.Node) (found []fragment) {
	names := []string{o.built.Meta.Name, base.Field("metadata", "name").Text()}
	add := func(target manifest.Node, documents []manifest.Node, place func(int) (string, int)) {
		for _, document := range slices.Backward(documents) {
			if o.selects(target, document, names) {
				found = append(found, fragment{document, place})
			}
		}
	}
	if k := o.run.flux; k != nil {
		for i, patch := range slices.Backward(k.Spec.Patches) {
			name, line := k.object.Origin.Locate(values.Keys("spec", "patches").Index(i).Child("patch"))
			documents, place := inlinePatch(patch.Field("patch").Text(), name, line)
			add(patch.Field("target"), documents, place)
		}
	}
	for _, k := range o.run.read {
		root := k.first()
		for _, item := range root.Field("replicas").Items() {
			if count := item.Field("count"); slices.Contains(names, item.Field("name").Text()) && count.Exists() {
				stated := manifest.Node{JSON: slices.Concat([]byte(`{"spec":{"replicas":`), count.JSON, []byte("}}"))}
				found = append(found, fragment{stated, func(int) (string, int) { return k.name, count.Line() }})
			}
		}
		for _, item := range slices.Backward(slices.Concat(root.Field("patchesStrategicMerge").Items(), root.Field("patches").Items(), root.Field("patchesJson6902").Items())) {
			documents, place := o.run.patchOf(k, item)
			add(item.Field("target"), documents, place)
		}
	}
	return found
}

func (r *kustomizeRun) patchOf(k *kustomizationFile, item manifest.Node) ([]manifest.Node, func(int) (string, int)) {
	written, inline := item.Field("path").Text(), item.Field("patch")
	if !item.IsMap() {
		written, inline = item.Text(), item
	}
	if found, err := r.findFrom(k, written); err == nil && r.repository.files[found.source] != nil {
		parsed := r.repository.files[found.source]
		return parsed.nodes, wholeFile(parsed)
	}
	return inlinePatch(inline.Text(), k.name, inline.Line())
}

// inlinePatch takes a patch of several lines to be a block that starts below its key.
func inlinePatch(patch, name string, keyLine int) ([]manifest.Node, func(int) (string, int)) {
	documents, _ := manifest.ParseNodes(name, []byte(patch)) // Kustomize has accepted it.
	return documents, func(line int) (string, int) {
		if !strings.Contains(patch, "\n") {
			line = 0
		}
		return name, keyLine + line
	}
}

func (o *origin) selects(target, patch manifest.Node, names []string) bool {
	if !target.Exists() {
		return patch.Field("kind").Text() == o.built.Kind && slices.Contains(names, patch.Field("metadata", "name").Text())
	}
	matches := func(field string, candidates ...string) bool {
		pattern, err := regexp.Compile("^(?:" + target.Field(field).Text() + ")$")
		return target.Field(field).Text() == "" || (err == nil && slices.ContainsFunc(candidates, pattern.MatchString))
	}
	return matches("kind", o.built.Kind) && matches("name", names...)
}
