package manifest

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// words maps the unquoted scalars that YAML 1.1, and so kubectl, reads as booleans or null to their JSON.
var words = func() map[string]string {
	meanings := map[string]string{"": "null"}
	for meaning, spellings := range map[string]string{
		"true":  "y Y yes Yes YES on On ON true True TRUE",
		"false": "n N no No NO off Off OFF false False FALSE",
		"null":  "~ null Null NULL",
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			meanings[spelling] = meaning
		}
	}
	return meanings
}()

func appendScalar(out []byte, node *yaml.Node) ([]byte, *Error) {
	literal, fault := nonText(node)
	if literal == "" {
		return appendString(out, node.Value), fault
	}
	return append(out, literal...), nil
}

// nonText returns the JSON of a scalar, or "" if the scalar is a string that needs no conversion.
func nonText(node *yaml.Node) (string, *Error) {
	value := node.Value
	switch {
	case node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" && strings.HasPrefix(node.Tag, "!!"):
		literal, err := kubeyaml.YAMLToJSON(appendString([]byte(node.Tag+" "), value))
		if err != nil {
			return "", faultAt(node.Line, "%q is not a valid %s", value, node.Tag)
		}
		return string(literal), nil
	case node.Style != 0:
		return "", nil
	case words[value] != "":
		return words[value], nil
	case !mayBeNumber(value):
		return "", nil
	}
	if n, err := strconv.ParseInt(value, 10, 64); err == nil && strconv.FormatInt(n, 10) == value {
		return value, nil
	}
	// Octal, underscores, exponents and the like are left to the library that kubectl uses.
	literal, err := kubeyaml.YAMLToJSON([]byte(value))
	if err != nil {
		return "", faultAt(node.Line, "%s is not a number that Kubernetes can hold: put it in quotes if it is text", value)
	}
	if literal[0] == '"' {
		return "", nil
	}
	return string(literal), nil
}

func mayBeNumber(value string) bool {
	if unsigned := strings.TrimLeft(value, "+-"); strings.EqualFold(unsigned, ".inf") || strings.EqualFold(unsigned, ".nan") {
		return true
	}
	return strings.ContainsAny(value[:1], "+-.0123456789") && strings.ContainsAny(value, "0123456789") &&
		strings.Trim(value, "+-._0123456789abcdefABCDEFoOxX") == ""
}

func keyText(node *yaml.Node) (string, *Error) {
	if node.Kind != yaml.ScalarNode {
		cause := "a key must be text, not a map or a list"
		if node.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle != 0 {
			cause = unrendered
		}
		return "", faultAt(node.Line, "%s", cause)
	}
	switch literal, fault := nonText(node); {
	case literal == "":
		return node.Value, fault
	case literal == "null":
		return "", faultAt(node.Line, "a key must be text, not null")
	case literal[0] == '"':
		return unquote([]byte(literal)), nil
	default:
		return literal, nil
	}
}
