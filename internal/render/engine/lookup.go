package engine

import (
	"encoding/base64"
	"fmt"

	kjson "k8s.io/apimachinery/pkg/util/json"
	kvalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/headroom-k8s/headroom/internal/render"
)

func (e *Executor) lookUp(apiVersion, kind, namespace, name string) (map[string]any, error) {
	found := map[string]any{}
	if e.lookup == nil {
		return found, nil
	}
	if e.lookups++; e.lookups > maxLookups {
		return nil, &render.LimitError{Limit: "time", Message: fmt.Sprintf("the chart called lookup more than %d times", maxLookups)}
	}
	query := render.Query{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
	data := e.lookup(query)
	if len(data) > 0 && string(data) != render.AnyObject && kjson.Unmarshal(data, &found) != nil {
		return nil, &render.LimitError{Limit: "crash", Message: "the answer to a lookup could not be read"}
	}
	if items, _ := found["items"].([]any); found["metadata"] == nil && len(items) == 0 && isUnserved(e.served, apiVersion) {
		return nil, &unservedError{query}
	}
	if string(data) == render.AnyObject {
		return e.anyObject(query), nil
	}
	return found, nil
}

type unservedError struct{ render.Query }

func (e *unservedError) Error() string {
	return fmt.Sprintf("the cluster does not serve %s, so %s cannot be looked up", e.APIVersion, e.Kind)
}

// anyObject returns a placeholder for an object that exists. Its data has every key that the current
// template might read.
func (e *Executor) anyObject(query render.Query) map[string]any {
	const madeUp = render.MadeUp + "0for0a0lookup0by0headroom"
	value, data, asked := madeUp, map[string]any{}, newReads(e.set.root)
	if query.Kind == "Secret" {
		value = base64.StdEncoding.EncodeToString([]byte(madeUp))
	}
	asked.template(e.file)
	for key := range asked.names {
		if len(kvalidation.IsConfigMapKey(key)) == 0 {
			data[key] = value
		}
	}
	metadata := map[string]any{"name": query.Name, "namespace": query.Namespace, "labels": map[string]any{}, "annotations": map[string]any{}}
	object := map[string]any{
		"apiVersion": query.APIVersion, "kind": query.Kind, "metadata": metadata, "data": data, "spec": map[string]any{}, "status": map[string]any{},
	}
	if query.Name != "" {
		return object
	}
	metadata["name"] = madeUp
	return map[string]any{"apiVersion": query.APIVersion, "kind": query.Kind + "List", "items": []any{object}}
}
