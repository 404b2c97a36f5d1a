package validate

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// A change is a field in which an order differs from the live object. from and to are empty unless they are scalars.
type change struct {
	path     values.Path
	from, to string
}

// undefaulted are the fields that the API server never fills in, so leaving one out is a change.
var undefaulted = strings.Fields(`matchLabels matchExpressions values volumeClaimTemplates storageClassName selector accessModes parameters
	serviceName labels annotations containers initContainers command args workingDir ports env envFrom value valueFrom volumes volumeMounts subPath
	limits requests nodeSelector tolerations affinity imagePullSecrets securityContext runAsUser runAsGroup runAsNonRoot fsGroup privileged
	readOnlyRootFilesystem allowPrivilegeEscalation capabilities add drop seccompProfile`)

// gated are the fields that an API server drops while their feature is off, so a live object may lack them.
var gated = strings.Fields("hostUsers procMount resources resizePolicy recursiveReadOnly supplementalGroupsPolicy seLinuxChangePolicy " +
	"hostnameOverride resourceClaims claims restartPolicyRules stopSignal image matchLabelKeys volumeAttributesClassName")

// changeIn returns the first field in which an order's value, which has no defaults yet, differs from the live one.
func changeIn[T any](path values.Path, ordered, live T) *change {
	return compare(path, reflect.ValueOf(ordered), reflect.ValueOf(live))
}

func compare(path values.Path, ordered, live reflect.Value) *change {
	defaulted := !path[len(path)-1].IsIndex && !slices.Contains(undefaulted, path.Last())
	switch unset, liveUnset := isUnset(ordered), isUnset(live); {
	case unset && (liveUnset || defaulted):
		return nil
	case liveUnset && slices.Contains(gated, path.Last()) && (live.Kind() == reflect.Pointer || live.Kind() == reflect.Slice):
		return nil
	case ordered.Kind() == reflect.Pointer && (unset || liveUnset):
		if isEmptyStruct(ordered) || isEmptyStruct(live) {
			return nil
		}
		return &change{path, textOf(live), textOf(ordered)}
	}
	ordered, live = reflect.Indirect(ordered), reflect.Indirect(live)
	if amount, isQuantity := ordered.Interface().(resource.Quantity); isQuantity {
		// The API server rounds an amount up to thousandths.
		if stored := live.Interface().(resource.Quantity); amount.Equal(stored) || amount.MilliValue() == stored.MilliValue() {
			return nil
		}
	}
	switch ordered.Interface().(type) {
	case resource.Quantity, intstr.IntOrString:
		return compareText(path, textOf(ordered), textOf(live))
	}
	switch ordered.Kind() {
	case reflect.Struct:
		return compareFields(path, ordered, live)
	case reflect.Slice:
		return compareItems(path, ordered, live)
	case reflect.Map:
		return compareEntries(path, ordered, live)
	}
	return compareText(path, textOf(ordered), textOf(live))
}

func isEmptyStruct(pointer reflect.Value) bool {
	return pointer.Elem().Kind() == reflect.Struct && pointer.Elem().IsZero()
}

func isUnset(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Slice, reflect.Map:
		return value.Len() == 0
	case reflect.Struct:
		return false
	}
	return value.IsZero()
}

func textOf(value reflect.Value) string {
	if value = reflect.Indirect(value); !value.IsValid() {
		return ""
	}
	switch typed := value.Interface().(type) {
	case resource.Quantity:
		return typed.String()
	case intstr.IntOrString:
		return typed.String()
	}
	if kind := value.Kind(); kind == reflect.Struct || kind == reflect.Slice || kind == reflect.Map {
		return ""
	}
	return fmt.Sprint(value.Interface())
}

// compareText treats text that a snapshot has redacted as unchanged.
func compareText(path values.Path, ordered, live string) *change {
	if ordered == live || text.HasStandIn(ordered) || text.HasStandIn(live) {
		return nil
	}
	return &change{path, live, ordered}
}

func compareFields(path values.Path, ordered, live reflect.Value) *change {
	for i := range ordered.NumField() {
		field, at := ordered.Type().Field(i), path
		if name := jsonName(field); name != "" {
			at = path.Child(name)
		} else if !field.Anonymous {
			continue
		}
		if found := compare(at, ordered.Field(i), live.Field(i)); found != nil {
			return found
		}
	}
	return nil
}

func compareItems(path values.Path, ordered, live reflect.Value) *change {
	if ordered.Len() != live.Len() {
		return &change{path: path}
	}
	for i := range ordered.Len() {
		if found := compare(path.Index(i), ordered.Index(i), live.Index(i)); found != nil {
			return found
		}
	}
	return nil
}

func compareEntries(path values.Path, ordered, live reflect.Value) *change {
	keys := ordered.MapKeys()
	if slices.Contains(undefaulted, path.Last()) {
		keys = append(keys, live.MapKeys()...)
	}
	hidden := slices.ContainsFunc(slices.Concat(keys, live.MapKeys()), func(key reflect.Value) bool { return text.HasStandIn(key.String()) })
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	for _, key := range keys {
		at, next, now := path.Child(key.String()), ordered.MapIndex(key), live.MapIndex(key)
		if next.IsValid() && now.IsValid() {
			if found := compare(at, next, now); found != nil {
				return found
			}
		} else if !hidden {
			return &change{at, textOf(now), textOf(next)}
		}
	}
	return nil
}
