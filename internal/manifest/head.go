package manifest

import (
	"errors"
	"fmt"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/headroom-k8s/headroom/internal/values"
)

// head holds the raw JSON of the top-level fields that identify an object or a list. An absent field is nil.
type head struct{ apiVersion, kind, metadata, items []byte }

// fieldError is a fault in one field of an object.
type fieldError struct {
	path    values.Path
	problem string
}

func (e *fieldError) Error() string { return e.path.String() + " " + e.problem }

func readHead(object []byte) (h head) {
	for key, field := range members(object) {
		switch key {
		case "apiVersion":
			h.apiVersion = field.of(object)
		case "kind":
			h.kind = field.of(object)
		case "metadata":
			h.metadata = field.of(object)
		case "items":
			h.items = field.of(object)
		}
	}
	return h
}

func (h head) object(data []byte) (*Object, error) {
	if h.apiVersion == nil && h.kind == nil {
		return nil, errors.New("not a Kubernetes object: apiVersion and kind are missing")
	}
	object := &Object{JSON: data}
	var err error
	if object.APIVersion, err = requiredText(values.Keys("apiVersion"), h.apiVersion); err != nil {
		return nil, err
	}
	if strings.Count(object.APIVersion, "/") > 1 {
		return nil, &fieldError{values.Keys("apiVersion"), fmt.Sprintf("must be group/version, not %q", object.APIVersion)}
	}
	if object.Kind, err = requiredText(values.Keys("kind"), h.kind); err != nil {
		return nil, err
	}
	if h.metadata != nil {
		if err := kjson.Unmarshal(h.metadata, &object.Meta); err != nil {
			return nil, metadataError(h.metadata, err)
		}
	}
	object.Meta.ManagedFields = nil
	return object, nil
}

func requiredText(path values.Path, value []byte) (string, error) {
	if value == nil || value[0] == 'n' || string(value) == `""` {
		return "", &fieldError{path, "is missing"}
	}
	if err := checkText(path, value); err != nil {
		return "", err
	}
	return unquote(value), nil
}

func checkText(path values.Path, value []byte) error {
	switch value[0] {
	case '"', 'n':
		return nil
	case '{', '[':
		return &fieldError{path, "must be text, not " + describe(value)}
	default:
		return &fieldError{path, "must be text, not " + describe(value) + ": put it in quotes"}
	}
}

// metadataError explains common mistakes, such as an unquoted number or yes. Otherwise it returns the decoder's error.
func metadataError(metadata []byte, decoding error) error {
	if metadata[0] != '{' {
		return &fieldError{values.Keys("metadata"), "must be a map, not " + describe(metadata)}
	}
	for key, field := range members(metadata) {
		path, value := values.Keys("metadata", key), field.of(metadata)
		switch key {
		case "name", "namespace", "generateName", "resourceVersion", "uid":
			if err := checkText(path, value); err != nil {
				return err
			}
		case "labels", "annotations":
			if value[0] != '{' && value[0] != 'n' {
				return &fieldError{path, "must be a map, not " + describe(value)}
			}
			for name, entry := range members(value) {
				if err := checkText(path.Child(name), entry.of(value)); err != nil {
					return err
				}
			}
		}
	}
	return &fieldError{values.Keys("metadata"), "cannot be read: " + decoding.Error()}
}
