package snapshot

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// chartSource is the part of a Flux source that finds and verifies its chart.
type chartSource struct {
	metav1.PartialObjectMetadata `json:",inline"`
	Spec                         helmv2.HelmChartTemplateSpec `json:"spec"`
	Status                       struct {
		Conditions []metav1.Condition `json:"conditions"`
		Artifact   struct {
			Digest   chartDigest `json:"digest"`
			Revision string      `json:"revision"`
			URL      string      `json:"url"`
		} `json:"artifact"`
	} `json:"status"`
}

// chartDigest has a type of its own so that it is kept. Other digests are not: a release's values could be guessed from theirs.
type chartDigest string

var (
	customTypes = map[schema.GroupKind]reflect.Type{
		cluster.HelmReleaseKind:      reflect.TypeFor[helmv2.HelmRelease](),
		diagnose.DiagnosisKind:       reflect.TypeFor[v1alpha1.Diagnosis](),
		cluster.HelmChartKind:        reflect.TypeFor[chartSource](),
		cluster.OCIRepositoryKind:    reflect.TypeFor[chartSource](),
		cluster.ExternalArtifactKind: reflect.TypeFor[chartSource](),
	}
	// validatedTypes have a syntax that the API server enforces.
	validatedTypes = map[reflect.Type]bool{
		reflect.TypeFor[resource.Quantity](): true, reflect.TypeFor[intstr.IntOrString](): true,
		reflect.TypeFor[metav1.Time](): true, reflect.TypeFor[metav1.MicroTime](): true, reflect.TypeFor[metav1.Duration](): true,
	}
	plainString = reflect.TypeFor[string]()
	unmarshaler = reflect.TypeFor[json.Unmarshaler]()
)

// typeOf returns the Go type of an object. Of an operator's object only the metadata is known.
func typeOf(object *manifest.Object) reflect.Type {
	if known := customTypes[object.GroupKind()]; known != nil {
		return known
	}
	if known := scheme.Scheme.AllKnownTypes()[schema.FromAPIVersionAndKind(object.APIVersion, object.Kind)]; known != nil {
		return known
	}
	return reflect.TypeFor[metav1.PartialObjectMetadata]()
}

var fieldsByType sync.Map

// fieldsOf returns a struct's fields by their JSON names.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if cached, ok := fieldsByType.Load(t); ok {
		return cached.(map[string]reflect.Type)
	}
	byName := map[string]reflect.Type{}
	for i := range t.NumField() {
		field := t.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if inner := dereference(field.Type); name == "" && field.Anonymous && inner.Kind() == reflect.Struct {
			maps.Copy(byName, fieldsOf(inner))
		} else if name != "" && name != "-" {
			byName[name] = inner
		}
	}
	fieldsByType.Store(t, byName)
	return byName
}

func dereference(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// learnType adds the names of an API type's fields, and the words of its documentation.
func (v *vocabulary) learnType(t reflect.Type, seen map[reflect.Type]bool) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || seen[t] {
		return
	}
	seen[t] = true
	v.learnWords(t.Name())
	if documented, ok := reflect.Zero(t).Interface().(interface{ SwaggerDoc() map[string]string }); ok {
		for _, description := range documented.SwaggerDoc() {
			v.learnWords(description)
		}
	}
	for name, field := range fieldsOf(t) {
		v.learnWords(name)
		if kind := field.Kind(); kind == reflect.Int32 || kind == reflect.Int64 {
			v.numericKeys[name] = true
		}
		v.learnType(field, seen)
	}
}
