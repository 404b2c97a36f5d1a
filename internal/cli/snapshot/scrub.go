package snapshot

import (
	"crypto/rand"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A scrubber replaces all that is not known to be harmless with stand-ins. It serves one file.
type scrubber struct {
	*vocabulary
	// secret keys the stand-ins, and is never stored.
	secret     []byte
	keepValues bool
	// selected holds the keys and values that appear in selectors.
	selected    set
	namespaces  set
	valuesFiles map[valuesFile]string
}

func newScrubber(contents *Contents) *scrubber {
	s := &scrubber{
		vocabulary: newVocabulary(contents.Header.APIs, contents.Objects), secret: []byte(rand.Text()), keepValues: contents.KeepValues,
		selected: set{}, namespaces: namespacesOf(contents.Objects), valuesFiles: valuesFilesOf(contents.Objects),
	}
	// A first pass learns every selector and reference, so that what is kept does not depend on the objects' order.
	for _, object := range contents.Objects {
		if object.GroupKind() == cluster.ChartArchiveKind {
			s.learnArchive(object)
		} else {
			_, _ = s.scrub(object) // The second pass reports the error.
		}
	}
	return s
}

func (s *scrubber) standIn(original string) string { return text.StandIn(s.secret, original) }

// isConfiguration says whether a kind's spec is schemas and expressions, which checks need whole.
func isConfiguration(kind schema.GroupKind) bool {
	return kind == cluster.DefinitionKind || kind == cluster.PolicyKind || kind == cluster.RuleKind || kind == cluster.CRDKind
}

// scrub returns an object as a snapshot holds it, ready to be encoded.
func (s *scrubber) scrub(object *manifest.Object) (any, error) {
	kind := object.GroupKind()
	switch kind {
	case cluster.SecretKind:
		return s.platformValues(object)
	case cluster.ChartArchiveKind:
		return json.RawMessage(object.JSON), nil
	}
	tree, err := decode(object.JSON)
	if err != nil {
		return nil, err
	}
	saved := s.structure(tree, typeOf(object), place{reported: kind.Kind == "Event"})
	switch {
	case isConfiguration(kind):
		copyFields(saved, tree, "spec")
	case kind == preflight.MutatingWebhookKind:
		copyFields(saved, tree, "webhooks")
	case kind == cluster.ConfigMapKind:
		delete(saved, "binaryData")
		saved["data"] = s.configMapData(object, tree["data"])
	case kind == cluster.HelmReleaseKind && s.keepValues:
		copyFields(saved["spec"], tree["spec"], "values", "postRenderers")
	case cluster.ClusterScoped(kind):
		s.keepLabels(saved["metadata"], object.Meta.Labels)
	}
	return saved, nil
}

func copyFields(to, from any, keys ...string) {
	target, _ := to.(fields)
	source, _ := from.(fields)
	for _, key := range keys {
		if value, found := source[key]; found && target != nil {
			target[key] = value
		}
	}
}

// typed scrubs a value whose Go type is known. Numbers and enums are what the type says they are.
func (s *scrubber) typed(value any, t reflect.Type, at place) any {
	if t = dereference(t); validatedTypes[t] {
		return value
	}
	switch value := value.(type) {
	case fields:
		if t.Kind() == reflect.Struct && !reflect.PointerTo(t).Implements(unmarshaler) {
			return s.structure(value, t, at)
		}
		if t.Kind() == reflect.Map && validatedTypes[t.Elem()] {
			for name := range value {
				s.learnName(name)
			}
			return value
		}
	case items:
		if t.Kind() == reflect.Slice {
			return mapItems(value, func(item any) any { return s.typed(item, t.Elem(), at) })
		}
	case json.Number:
		if t.Kind() != reflect.Struct {
			return value
		}
	case string:
		if t.Kind() == reflect.String && (t != plainString || isReference(at.key, value)) {
			s.learnName(value)
			return value
		}
	}
	return s.untyped(value, at)
}

func (s *scrubber) structure(object fields, t reflect.Type, at place) fields {
	saved, known := make(fields, len(object)), fieldsOf(t)
	for key, value := range object {
		below := at.child(key)
		below.reported = at.reported || (key == "status" && at.key == "")
		if special, ok := s.wellKnown(value, below); ok {
			saved[key] = special
		} else if field := known[key]; field == nil {
			saved[s.key(key)] = s.untyped(value, below)
		} else if key != "managedFields" {
			saved[key] = s.typed(value, field, below)
		}
	}
	return saved
}

var (
	// referenceKeys are the typed fields, besides those that end in Name, that identify something.
	referenceKeys = setOf("name namespace targetNamespace storageNamespace kind apiVersion apiGroup group key valuesKey valuesFiles targetPath " +
		"type status reason action component reportingComponent reportingController finalizers resourceVersion currentRevision updateRevision " +
		"provisioner driver image chart version chartVersion fieldPath resource serviceAccount id v clusterIP clusterIPs ip podIP externalIPs loadBalancerClass")
	reference = regexp.MustCompile(`^[\w./:{}\[\]*^~+\\-]+(@sha256:[0-9a-f]{64})?$|^[\dvxX.*^~<>=|, -]+$`)
)

func isReference(key, value string) bool {
	return (referenceKeys[key] || strings.HasSuffix(key, "Name")) && reference.MatchString(value) && !strings.Contains(value, "://")
}

// untyped scrubs a value of any shape: Helm values, or part of an operator's object.
func (s *scrubber) untyped(value any, at place) any {
	switch value := value.(type) {
	case fields:
		saved := make(fields, len(value))
		for key, child := range value {
			below := at.entry(value, key)
			scrubbed, ok := s.wellKnown(child, below)
			if !ok {
				scrubbed = s.untyped(child, below)
			}
			// The name of an extended resource is needed even when no node offers it.
			if !below.resourceList || !strings.Contains(key, "/") || !labelText.MatchString(key) {
				key = s.key(key)
			}
			saved[key] = scrubbed
		}
		return saved
	case items:
		return mapItems(value, func(item any) any { return s.untyped(item, at) })
	case json.Number:
		if value != "0" && !s.keeps(value.String(), at) {
			return s.standIn(value.String())
		}
	case string:
		return s.text(value, at)
	}
	return value
}

// entry is the place of a map's entry. In a pair of a name and a value, the name serves as the value's key.
func (p place) entry(parent fields, key string) place {
	below := p.child(key)
	if name, isPair := parent["name"].(string); isPair && key == "value" {
		below.sensitive = below.sensitive || isSensitive(name)
	}
	return below
}

func (s *scrubber) text(value string, at place) string {
	switch {
	case s.keeps(value, at):
		return value
	case at.reported && !at.sensitive:
		return s.message(value, at)
	}
	return s.standIn(value)
}

func (s *scrubber) key(key string) string {
	if s.knowsWords(key) && !userInfo.MatchString(key) {
		return key
	}
	return s.standIn(key)
}

// settingAnnotations are those whose values checks and diagnoses read.
var settingAnnotations = set{
	v1alpha1.RequirementsAnnotation: true, v1alpha1.StatusInformersAnnotation: true, v1alpha1.KindNamesAnnotation: true,
	"helm.sh/hook": true, "helm.sh/hook-weight": true, "helm.sh/hook-delete-policy": true, "helm.sh/resource-policy": true,
	"meta.helm.sh/release-name": true, "meta.helm.sh/release-namespace": true, "kubernetes.io/limit-ranger": true,
	"deployment.kubernetes.io/revision": true, "deprecated.daemonset.template.generation": true,
	"scheduler.alpha.kubernetes.io/node-selector": true, "scheduler.alpha.kubernetes.io/defaultTolerations": true,
}
