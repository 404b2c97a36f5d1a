package snapshot

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

var errStandIn = errors.New("its chart fails, perhaps on a value that the snapshot hides")

// Renderer renders charts against a snapshot. When a chart's refusal may be due to a stand-in, it returns
// an error that is no refusal, so that the order is Unchecked: the real value might have been accepted.
type Renderer struct{ render.Renderer }

// Render implements render.Renderer.
func (r Renderer) Render(ctx context.Context, request render.Request) (*render.Output, error) {
	output, err := r.Renderer.Render(ctx, request)
	var schemaErr *render.SchemaError
	var templateErr *render.TemplateError
	switch {
	case errors.As(err, &schemaErr):
		standIns := standInPaths(request.Values)
		certain := slices.DeleteFunc(slices.Clone(schemaErr.Violations), func(violation render.Violation) bool {
			return slices.ContainsFunc(standIns, func(path values.Path) bool { return mayCause(path, violation) })
		})
		if len(certain) == 0 {
			return nil, errStandIn
		}
		return nil, &render.SchemaError{Violations: certain}
	case errors.As(err, &templateErr) && r.mayRestOnStandIn(ctx, request, templateErr):
		return nil, errStandIn
	}
	return output, err
}

// standInPaths lists the values that are stand-ins, or that lie below a key that is one.
func standInPaths(data []byte) []values.Path {
	tree, _ := values.Parse(data) // A request's values come from a Tree.
	var paths []values.Path
	for _, leaf := range tree.Leaves() {
		if text.HasStandIn(leaf.Text) || text.HasStandIn(leaf.Path.String()) {
			paths = append(paths, leaf.Path)
		}
	}
	return paths
}

// mayCause says whether a stand-in lies within the value that a schema refused, or may be the key that it misses.
func mayCause(standIn values.Path, violation render.Violation) bool {
	refused := violation.Path
	if len(standIn) < len(refused) {
		return false
	}
	if last := len(refused) - 1; violation.Keyword == "required" && last >= 0 && text.HasStandIn(standIn[last].Key) {
		refused = refused[:last]
	}
	return standIn[:len(refused)].Equal(refused)
}

// mayRestOnStandIn doubts every failure of values that hold a stand-in. The platform's values and the objects
// that a chart looks up nearly always hold some, so for those it renders again without them: a failure that
// does not mention them and comes out the same both ways is taken to be the order's own.
func (r Renderer) mayRestOnStandIn(ctx context.Context, request render.Request, failure *render.TemplateError) bool {
	words := strings.FieldsFunc(failure.Message, func(c rune) bool { return isSeparator(c) && c != '-' })
	suspect := func(path values.Path) bool { return !isPlatformKey(path[0].Key) || slices.Contains(words, path.Last()) }
	if text.HasStandIn(failure.Message) || slices.ContainsFunc(standInPaths(request.Values), suspect) {
		return true
	}
	blanked := false
	blank := func(data []byte) []byte {
		if !text.HasStandIn(string(data)) {
			return data
		}
		blanked = true
		return []byte(text.WithoutStandIns(string(data)))
	}
	again := request
	again.Values = blank(request.Values)
	if request.Lookup != nil {
		again.Lookup = func(ctx context.Context, query render.Query) []byte { return blank(request.Lookup(ctx, query)) }
	}
	_, err := r.Renderer.Render(ctx, again)
	return blanked && (err == nil || err.Error() != failure.Error())
}

func isPlatformKey(key string) bool { return key == "_cluster" || key == "_namespace" }
