// Package manifest reads Kubernetes objects from files and holds them until a reader that
// knows their kind decodes them.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Object is a Kubernetes object of any kind. It is immutable, so caches may use its pointer as a key.
type Object struct {
	APIVersion string
	Kind       string
	Meta       metav1.ObjectMeta
	// JSON is the whole object. Its metadata.namespace may be empty if Meta.Namespace was defaulted.
	JSON []byte
	// Origin is nil unless the object came from a file.
	Origin Origin

	decoded sync.Map
}

// Origin finds an object's fields in the file that it came from.
type Origin interface {
	// Locate returns the line of a field, or of its nearest ancestor that the file has.
	Locate(path values.Path) (file string, line int)
}

// FromJSON wraps one object.
func FromJSON(data []byte) (*Object, error) {
	if !json.Valid(data) {
		return nil, json.Unmarshal(data, new(json.RawMessage))
	}
	data = bytes.Trim(data, jsonSpace)
	return readHead(data).object(data)
}

// From wraps a typed object whose apiVersion and kind are set.
func From[T any](typed T) (*Object, error) {
	data, err := json.Marshal(typed)
	if err != nil {
		return nil, err
	}
	return readHead(data).object(data)
}

// Decode reads an object into a type, ignoring unknown fields as the API server prunes them.
func Decode[T any](object *Object) (*T, error) {
	typed, err := unmarshal[T](object.JSON)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	if meta, ok := any(typed).(metav1.Object); ok {
		meta.SetNamespace(object.Meta.Namespace)
	}
	return typed, nil
}

func unmarshal[T any](data []byte) (*T, error) {
	if err := quantity.CheckJSON[T](data); err != nil {
		return nil, err
	}
	typed := new(T)
	return typed, kjson.Unmarshal(data, typed)
}

// Shared is Decode done once for each object and type. Callers must not change the result.
func Shared[T any](object *Object) (*T, error) {
	var key *T
	if typed, ok := object.decoded.Load(key); ok {
		return typed.(*T), nil
	}
	typed, err := Decode[T](object)
	if err != nil {
		return nil, err
	}
	first, _ := object.decoded.LoadOrStore(key, typed)
	return first.(*T), nil
}

// Field is the JSON of one top-level field, or nil.
func (o *Object) Field(name string) (value []byte) {
	for key, field := range members(o.JSON) {
		if key == name {
			value = field.of(o.JSON)
		}
	}
	return value
}

// GroupKind is the object's kind without its version.
func (o *Object) GroupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).GroupKind()
}

// InNamespace returns the object, placed in namespace if it names none.
func (o *Object) InNamespace(namespace string) *Object {
	if o.Meta.Namespace != "" {
		return o
	}
	placed := Object{APIVersion: o.APIVersion, Kind: o.Kind, Meta: o.Meta, JSON: o.JSON, Origin: o.Origin}
	placed.Meta.Namespace = namespace
	return &placed
}

// Created returns the creation timestamp, which is zero for an object that was never stored.
func (o *Object) Created() time.Time { return o.Meta.CreationTimestamp.Time }

// String is Kind/name.
func (o *Object) String() string { return o.Kind + "/" + o.Meta.Name }

// Fault makes an error about one of the object's fields, or about all of it when path is empty. It
// names the file and line where the object has them.
func (o *Object) Fault(path, cause string) error {
	if o.Origin == nil {
		return errors.New(cause)
	}
	file, line := o.Origin.Locate(values.ParsePath(path))
	return &Error{File: file, Line: line, Cause: cause}
}
