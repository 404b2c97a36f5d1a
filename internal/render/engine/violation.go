package engine

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// violations describes a refusal using only the schema. The validator's own messages quote the value,
// which may be a password or belong to the platform.
func violations(refusal *jsonschema.ValidationError, given any, prefix values.Path) []render.Violation {
	path := fieldPath(prefix, refusal.InstanceLocation, given)
	switch k := refusal.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		var all []render.Violation
		for _, cause := range refusal.Causes {
			all = append(all, violations(cause, given, prefix)...)
		}
		return all
	case *kind.AnyOf:
		return alternatives(refusal, given, prefix, "anyOf")
	case *kind.OneOf:
		if len(k.Subschemas) > 0 {
			return []render.Violation{{Path: path, Keyword: "oneOf", Message: "must match only one of the forms that the schema allows"}}
		}
		return alternatives(refusal, given, prefix, "oneOf")
	case *kind.Required:
		return perProperty(path, k.Missing, "required", "is required")
	case *kind.Dependency:
		return perProperty(path, k.Missing, "required", "is required when "+k.Prop+" is set")
	case *kind.DependentRequired:
		return perProperty(path, k.Missing, "required", "is required when "+k.Prop+" is set")
	case *kind.AdditionalProperties:
		return perProperty(path, k.Properties, "additionalProperties", "is not a known field")
	case *kind.PropertyNames:
		return perProperty(path, []string{k.Property}, "propertyNames", "is not an allowed name")
	case *kind.Enum:
		return []render.Violation{choice(path, "enum", k.Want)}
	case *kind.Const:
		return []render.Violation{choice(path, "const", []any{k.Want})}
	case *kind.FalseSchema, *kind.Not:
		return []render.Violation{{Path: path, Keyword: "not", Message: "is not allowed"}}
	}
	keyword := strings.Join(refusal.ErrorKind.KeywordPath(), "/")
	return []render.Violation{{Path: path, Keyword: keyword, Message: demand(refusal.ErrorKind)}}
}

func demand(failed jsonschema.ErrorKind) string {
	switch k := failed.(type) {
	case *kind.Type:
		return typeDemand(k.Want, k.Got)
	case *kind.Pattern:
		return "must match the pattern " + k.Want
	case *kind.Format:
		return "must be a valid " + k.Want
	case *kind.Minimum:
		return "must be at least " + number(k.Want)
	case *kind.Maximum:
		return "must be at most " + number(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + number(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + number(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + number(k.Want)
	case *kind.MinLength:
		return "must have at least " + text.Count(k.Want, "character")
	case *kind.MaxLength:
		return "must have at most " + text.Count(k.Want, "character")
	case *kind.MinItems:
		return "must have at least " + text.Count(k.Want, "item")
	case *kind.MaxItems:
		return "must have at most " + text.Count(k.Want, "item")
	case *kind.MinProperties:
		return "must have at least " + text.Count(k.Want, "field")
	case *kind.MaxProperties:
		return "must have at most " + text.Count(k.Want, "field")
	case *kind.UniqueItems:
		return fmt.Sprintf("must not repeat an item, as [%d] and [%d] do", k.Duplicates[0], k.Duplicates[1])
	}
	return "does not match the chart's schema"
}

// alternatives describes a failed anyOf or oneOf. If exactly one alternative has the value's type, it
// returns the violations of that alternative.
func alternatives(refusal *jsonschema.ValidationError, given any, prefix values.Path, keyword string) []render.Violation {
	var types []string
	var got string
	var candidates []*jsonschema.ValidationError
	for _, cause := range refusal.Causes {
		for len(cause.Causes) == 1 && isWrapper(cause.ErrorKind) {
			cause = cause.Causes[0]
		}
		if k, ok := cause.ErrorKind.(*kind.Type); ok && slices.Equal(cause.InstanceLocation, refusal.InstanceLocation) {
			types, got = append(types, k.Want...), k.Got
		} else {
			candidates = append(candidates, cause)
		}
	}
	path := fieldPath(prefix, refusal.InstanceLocation, given)
	switch {
	case len(candidates) == 1:
		return violations(candidates[0], given, prefix)
	case len(candidates) == 0 && len(types) > 0:
		return []render.Violation{{Path: path, Keyword: "type", Message: typeDemand(types, got)}}
	}
	return []render.Violation{{Path: path, Keyword: keyword, Message: "must match one of the forms that the schema allows"}}
}

func isWrapper(failed jsonschema.ErrorKind) bool {
	switch failed.(type) {
	case *kind.Group, *kind.Reference:
		return true
	}
	return false
}

var typeNames = map[string]string{
	"null": "null", "boolean": "a boolean", "integer": "an integer", "number": "a number",
	"string": "a string", "array": "a list", "object": "an object",
}

func typeDemand(want []string, got string) string {
	var names []string
	for _, name := range want {
		if !slices.Contains(names, typeNames[name]) {
			names = append(names, typeNames[name])
		}
	}
	actual := typeNames[got]
	if got == "number" && slices.Contains(want, "integer") {
		actual = "a fraction"
	}
	return "must be " + strings.Join(names, " or ") + ", not " + actual
}

func choice(path values.Path, keyword string, want []any) render.Violation {
	const named = 12
	allowed, shown := make([]string, len(want)), make([]string, len(want))
	for i, value := range want {
		encoded, _ := json.Marshal(value)
		allowed[i], shown[i] = string(encoded), string(encoded)
		if s, ok := value.(string); ok {
			if allowed[i] = s; s != "" {
				shown[i] = s
			}
		}
	}
	message := "must be one of " + text.List(shown, named)
	if len(shown) == 1 {
		message = "must be " + shown[0]
	} else if last := len(shown) - 1; last > 0 && last < named {
		message = "must be " + strings.Join(shown[:last], ", ") + " or " + shown[last]
	}
	return render.Violation{Path: path, Keyword: keyword, Message: message, Allowed: allowed}
}

func perProperty(path values.Path, names []string, keyword, message string) []render.Violation {
	all := make([]render.Violation, len(names))
	for i, name := range names {
		all[i] = render.Violation{Path: path.Child(text.Truncate(name, maxKeyBytes)), Keyword: keyword, Message: message}
	}
	return all
}

func number(exact *big.Rat) string {
	approximate, _ := exact.Float64()
	return strconv.FormatFloat(approximate, 'f', -1, 64)
}

// fieldPath converts a validator's location to a Path. It walks the values to tell a list index from a numeric key.
func fieldPath(path values.Path, location []string, value any) values.Path {
	for _, step := range location {
		if list, ok := value.([]any); ok {
			index, _ := strconv.Atoi(step)
			path, value = path.Index(index), list[index]
			continue
		}
		object, _ := value.(map[string]any)
		path, value = path.Child(text.Truncate(step, maxKeyBytes)), object[step]
	}
	return path
}
