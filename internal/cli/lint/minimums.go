package lint

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/text"
)

// schemaNode is the little of a schema that this rule reads. Boolean schemas decode as empty ones.
type schemaNode struct {
	Description string                `json:"description"`
	Enum        []json.RawMessage     `json:"enum"`
	Properties  map[string]schemaNode `json:"properties"`
	Items       *schemaNode           `json:"items"`
	Additional  *schemaNode           `json:"additionalProperties"`
}

var (
	// sizingField matches the amounts below which an application stops working.
	sizingField = regexp.MustCompile(`^(memory|size|(storage|disk|volume)Size)$`)
	// boundField matches what holds a ceiling or a reservation, and not the amount itself.
	boundField    = regexp.MustCompile(`^((max|min)([A-Z]|$)|requests$)|[qQ]uota`)
	statesMinimum = regexp.MustCompile(`(?i)\b(at least|minimum|min\b|no (less|smaller) than|or (more|larger|greater|higher))|>=|≥`)
)

// checkMinimums wants each field that sizes memory or a volume to state its minimum in its own
// description or in a parent's, since that text is all that the dashboard shows beside the field.
func checkMinimums(report *Report, schema []byte) {
	const file = "values.schema.json"
	if len(schema) == 0 {
		report.add(Minimums, Warning, file, "The chart has no values schema to describe its fields.")
		return
	}
	var root schemaNode
	// Decoding goes on past a part of another type; a schema that is broken fails the rendering.
	_ = json.Unmarshal(schema, &root)
	root.Description = ""
	if silent := root.silentFields(""); len(silent) > 0 {
		report.add(Minimums, Warning, file, "No minimum is stated in the description of "+text.List(silent, 6)+".\n  Say what the application needs, such as \"At least 1Gi.\"")
	}
}

func (n *schemaNode) silentFields(path string) []string {
	name := path[strings.LastIndex(path, ".")+1:]
	if n == nil || len(n.Enum) > 0 || boundField.MatchString(name) || statesMinimum.MatchString(n.Description) {
		return nil
	}
	if sizingField.MatchString(name) && len(n.Properties) == 0 {
		return []string{path}
	}
	var silent []string
	for _, name := range slices.Sorted(maps.Keys(n.Properties)) {
		silent = append(silent, new(n.Properties[name]).silentFields(strings.TrimPrefix(path+"."+name, "."))...)
	}
	return slices.Concat(silent, n.Items.silentFields(path+"[]"), n.Additional.silentFields(path+".*"))
}
