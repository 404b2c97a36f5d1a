package snapshot

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Redacted stands for a value that a snapshot leaves out. It is a valid name, and long enough for a
// schema that asks for a strong password.
const Redacted = "redacted-by-headroom-snapshot"

// Objects of any kind are scrubbed, so here they are untyped.
type (
	fields = map[string]any
	items  = []any
)

func decode(data []byte) (fields, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree fields
	err := decoder.Decode(&tree)
	return tree, err
}

func decodeYAML(text []byte) (fields, error) {
	data, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	return decode(data)
}

// scrub returns an object's JSON without environment values, command lines and credentials.
func scrub(object *manifest.Object, platform *platformRedactor) ([]byte, error) {
	kind := object.GroupKind()
	switch kind {
	case cluster.SecretKind:
		return platform.redact(object)
	case cluster.ChartArchiveKind:
		return object.JSON, nil
	}
	tree, err := decode(object.JSON)
	if err != nil {
		return nil, err
	}
	for key, value := range tree {
		switch {
		case key == "metadata":
			metadata, _ := value.(fields)
			delete(metadata, "managedFields")
			scrubAnnotations(metadata["annotations"])
		case key == "status", kind.Kind == "Event", kind.Kind == "Diagnosis":
			tree[key] = maskMessages(value)
		case kind == cluster.DefinitionKind, kind.Group == v1alpha1.Group:
			// Schemas and expressions name credentials without holding any.
		case kind == cluster.ConfigMapKind && (key == "data" || key == "binaryData"):
			scrubFiles(value)
		default:
			tree[key] = scrubField(tree, key, false)
		}
	}
	return json.Marshal(tree)
}

func scrubAnnotations(value any) {
	annotations, _ := value.(fields)
	for key, value := range annotations {
		text, _ := value.(string)
		switch {
		case strings.HasPrefix(key, v1alpha1.Group+"/"):
		case isCopyOfObject(key, text):
			delete(annotations, key)
		default:
			annotations[key] = scrubField(annotations, key, false)
		}
	}
}

// isCopyOfObject knows the annotations in which kubectl and tools like it keep what they applied.
func isCopyOfObject(key, value string) bool {
	return strings.Contains(key, "last-applied") || strings.HasSuffix(key, "/applied") || strings.HasSuffix(key, "/original") ||
		strings.Contains(value, `"spec":`)
}

// scrubFiles scrubs the files of a ConfigMap that hold Helm values, and hides any other.
func scrubFiles(value any) {
	files, _ := value.(fields)
	for name, content := range maps.Clone(files) {
		text, _ := content.(string)
		delete(files, name)
		if tree, err := decodeYAML([]byte(text)); err == nil {
			if scrubbed, err := json.Marshal(scrubValue(tree, false)); err == nil {
				files[name] = string(scrubbed)
			}
		}
	}
}

// scrubField returns the scrubbed value of one field. Below a credential's key, hidden is set.
func scrubField(parent fields, key string, hidden bool) any {
	value := parent[key]
	switch {
	case key == "annotations":
		scrubAnnotations(value)
		return value
	case key == "resources" && !isList(value), placementKeys[key]:
		return scrubPlacement(value)
	case isEnvironment(key):
		return scrubEnvironment(value)
	case isReference(parent, key), referenceKeys[key] && !isPassword(key):
		return scrubValue(value, false)
	case key == "value" && namesCredential(parent):
		return scrubValue(value, true)
	}
	if _, isNumber := value.(json.Number); isNumber && isPassword(key) {
		return Redacted
	}
	return scrubValue(value, hidden || isCredential(key) || commandKeys[key])
}

// scrubPlacement keeps labels and sizes whatever their keys, unless the key is plainly a password's.
func scrubPlacement(value any) any {
	switch value := value.(type) {
	case fields:
		for key, child := range value {
			if _, isText := child.(string); isText && isPassword(key) && !strings.Contains(key, "/") {
				value[key] = Redacted
			} else {
				value[key] = scrubPlacement(child)
			}
		}
	case items:
		for i, item := range value {
			value[i] = scrubPlacement(item)
		}
	case string:
		return maskCredentials(value)
	}
	return value
}

func isList(value any) bool {
	_, ok := value.(items)
	return ok
}

func scrubValue(value any, hidden bool) any {
	switch value := value.(type) {
	case fields:
		for key := range value {
			value[key] = scrubField(value, key, hidden)
		}
	case items:
		for i, item := range value {
			value[i] = scrubValue(item, hidden)
		}
	case string:
		// Charts branch on these three, and they are nobody's secret.
		if value != "" && value != "true" && value != "false" && (hidden || holdsCredential(value)) {
			return Redacted
		}
	}
	return value
}

// scrubEnvironment hides the values of a list of variables, or of a map of them, and keeps names and references.
func scrubEnvironment(value any) any {
	switch value := value.(type) {
	case items:
		for i, item := range value {
			if variable, ok := item.(fields); !ok {
				value[i] = scrubValue(item, true)
			} else if content, set := variable["value"]; set {
				variable["value"] = hideAll(content)
			}
		}
		return value
	default:
		return hideAll(value)
	}
}

func hideAll(value any) any {
	switch value := value.(type) {
	case fields:
		for key, child := range value {
			value[key] = hideAll(child)
		}
	case items:
		for i, item := range value {
			value[i] = hideAll(item)
		}
	case string:
		if value != "" {
			return Redacted
		}
	case json.Number:
		return json.Number("0")
	}
	return value
}

// maskMessages keeps what controllers and containers said, less the credentials that they quote.
func maskMessages(value any) any {
	switch value := value.(type) {
	case fields:
		for key, child := range value {
			if _, isText := child.(string); isText && isPassword(key) {
				value[key] = Redacted
			} else if isEnvironment(key) {
				value[key] = scrubEnvironment(child)
			} else {
				value[key] = maskMessages(child)
			}
		}
	case items:
		for i, item := range value {
			value[i] = maskMessages(item)
		}
	case string:
		return maskCredentials(value)
	}
	return value
}
