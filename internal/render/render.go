// Package render defines how a chart and values become objects, within limits of time and memory.
// Package chart loads the chart, engine runs its templates, and worker runs the engine in processes.
package render

import (
	"context"
	"fmt"
	"strings"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Chart is a verified chart archive. It is never changed once made.
type Chart struct {
	// Digest identifies Archive, as algorithm:hex.
	Digest  string
	Archive []byte
	Name    string
	Version string
	// Defaults is the chart's values.yaml as JSON.
	Defaults []byte
	// Schema is the chart's values.schema.json, if it has one.
	Schema []byte
}

// Size is the number of bytes that the chart holds in memory.
func (c *Chart) Size() int { return len(c.Archive) + len(c.Defaults) + len(c.Schema) }

// Capabilities is what a chart sees as .Capabilities. The zero value stands for Helm's defaults.
type Capabilities struct {
	KubeVersion string
	// APIVersions holds group/version and group/version/Kind entries.
	APIVersions []string
}

// Request is one rendering.
type Request struct {
	Chart     *Chart
	Release   string
	Namespace string
	Upgrade   bool
	// Values is a JSON object, which Helm lays over the chart's defaults.
	Values []byte
	// SkipSchema is Flux's disableSchemaValidation.
	SkipSchema bool
	// Capabilities is shared between requests, so it may be cached by pointer. Nil means Helm's defaults.
	Capabilities *Capabilities
	// Tenant names who the rendering is counted against when workers are shared out.
	Tenant string
	// Lookup answers the template function of that name. Nil answers every call with nothing.
	Lookup Lookup
	// Flux is nil for a rendering by Helm alone.
	Flux *Flux
	Helm HelmVersion
	// EveryAPI makes .Capabilities.APIVersions.Has true for any API that a release could install.
	EveryAPI bool
	// Notes asks for Output.Notes.
	Notes bool
}

// Query is one call of the template function lookup. An empty Name asks for a list.
type Query struct {
	APIVersion, Kind, Namespace, Name string
}

// Lookup returns the JSON of an object or list, AnyObject, or nil when there is nothing to show.
type Lookup func(ctx context.Context, query Query) []byte

// Output is what a chart makes.
type Output struct {
	// Objects include hooks. Their namespace is empty unless the template sets it.
	// Secrets and ConfigMaps have only their metadata and type, unless a HelmRelease among the
	// objects takes values from them.
	Objects []*manifest.Object
	// Templates names the file that made each object, such as templates/deployment.yaml.
	Templates []string
	// Omitted has an entry for each object of which something is missing from its JSON.
	Omitted []Omitted
	// RecordSize estimates the bytes of Helm's record of the release. It is 0 when that is sure to fit in a Secret.
	RecordSize int
	// CRDs are those that Flux installs from the chart's crds folders. A CRD includes its schemas only if
	// the chart creates an object of its kind.
	CRDs []*manifest.Object
	// ReadsAPIs says that a template asks which APIs are served.
	ReadsAPIs bool
	// Notes is the rendered NOTES.txt, when the request asked for it.
	Notes string
	// SchemaSkipped says that a values schema was not applied, as it refers to another file or host.
	SchemaSkipped bool
}

// Renderer renders charts. An error is a *SchemaError or a *TemplateError when the chart refuses
// the values; any other error means that Headroom could not finish the rendering.
type Renderer interface {
	Render(ctx context.Context, request Request) (*Output, error)
}

// Violation is one value that the chart's schema refuses.
type Violation struct {
	// Path is below the values' root, such as users[0].name; empty for the root itself.
	Path values.Path
	// Keyword is the schema keyword that failed: type, enum, pattern, minimum, required and so on.
	Keyword string
	// Message completes a sentence that starts with the field's name: "must be an integer, not a string".
	Message string
	// Allowed lists an enum's values.
	Allowed []string
}

// SchemaError says that values.schema.json refuses the values.
type SchemaError struct{ Violations []Violation }

func (e *SchemaError) Error() string {
	lines := make([]string, len(e.Violations))
	for i, violation := range e.Violations {
		lines[i] = strings.TrimSpace(violation.Path.String() + " " + violation.Message)
	}
	return strings.Join(lines, "; ")
}

// TemplateError says that a template failed on the values, or made something that is not a manifest.
type TemplateError struct {
	// Template is the file and line, when known.
	Template string
	// Message is the innermost cause, such as the text given to fail. It may quote any value.
	Message string
	// Reads are the names that decided the failure, sorted: the last field of each chain, such as size
	// for .Values.disk.size, and each function and string. It is empty when no template is to blame.
	Reads []string
}

// ReadsAnything appears in a TemplateError's Reads when some of the names could not be determined.
const ReadsAnything = "*"

func (e *TemplateError) Error() string { return fmt.Sprintf("%s: %s", e.Template, e.Message) }

// LimitError says that rendering was stopped at one of Headroom's own limits.
type LimitError struct {
	// Limit is time, memory, output, depth, overload or crash.
	Limit string
	// Message is a clause for users: "rendering took more than 2s".
	Message string
}

func (e *LimitError) Error() string { return e.Message }
