package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Decode reads YAML documents, skipping empty ones.
func Decode(manifests string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096)
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Raw) == 0 {
			continue
		}
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(document.Raw); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// Apply applies YAML documents in order, server-side, and stops at the first error.
func (u *User) Apply(manifests string) error {
	_, err := u.Submit(manifests)
	return err
}

// ApplyFile applies a file.
func (u *User) ApplyFile(path string) error {
	manifests, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return u.Apply(string(manifests))
}

// Submit is Apply that also returns the API server's warnings. A refusal is returned as it came,
// a *StatusError.
func (u *User) Submit(manifests string) (warnings []string, err error) {
	objects, err := Decode(manifests)
	if err != nil {
		return nil, err
	}
	return u.SubmitObjects(objects...)
}

// DryRun is Submit as a server-side dry run. Cozystack's real API server would store the order.
func (u *User) DryRun(manifests string) (warnings []string, err error) {
	objects, err := Decode(manifests)
	if err != nil {
		return nil, err
	}
	return u.submit(client.NewDryRunClient(u.Client), objects)
}

// SubmitObjects is Submit for decoded objects. It waits for kinds that are not served yet.
func (u *User) SubmitObjects(objects ...*unstructured.Unstructured) (warnings []string, err error) {
	return u.submit(u.Client, objects)
}

func (u *User) submit(writer client.Writer, objects []*unstructured.Unstructured) (warnings []string, err error) {
	ctx := RecordWarnings(u.ctx, &warnings)
	for _, object := range objects {
		var namespaced bool
		err := Poll(func() (err error) {
			namespaced, err = u.Client.IsObjectNamespaced(object)
			if err != nil && !meta.IsNoMatchError(err) {
				return GiveUp(err)
			}
			return err
		})
		if err != nil {
			return warnings, err
		}
		object = object.DeepCopy()
		if namespaced && object.GetNamespace() == "" {
			object.SetNamespace(u.Namespace)
		}
		configuration := client.ApplyConfigurationFromUnstructured(object)
		if err := writer.Apply(ctx, configuration, client.FieldOwner("sandbox"), client.ForceOwnership); err != nil {
			return warnings, err
		}
	}
	return warnings, nil
}

// Delete removes the objects that YAML documents name, if they exist, without waiting.
func (u *User) Delete(manifests string) error {
	objects, err := Decode(manifests)
	for _, object := range objects {
		if object.GetNamespace() == "" {
			object.SetNamespace(u.Namespace)
		}
		deleted := u.Client.Delete(u.ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
		err = errors.Join(err, client.IgnoreNotFound(deleted))
	}
	return err
}

// Get reads an object of any kind. The namespace is ignored for a cluster-scoped one.
func (u *User) Get(apiVersion, kind, namespace, name string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	return object, u.Client.Get(u.ctx, client.ObjectKey{Namespace: namespace, Name: name}, object)
}

// Condition is an object's condition of one type, or a zero one.
func Condition(object *unstructured.Unstructured, conditionType string) metav1.Condition {
	var decoded struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &decoded); err == nil {
		if condition := meta.FindStatusCondition(decoded.Status.Conditions, conditionType); condition != nil {
			return *condition
		}
	}
	return metav1.Condition{}
}

// AwaitCondition waits until an object's condition is True.
func (u *User) AwaitCondition(apiVersion, kind, namespace, name, conditionType string) error {
	return Poll(func() error {
		object, err := u.Get(apiVersion, kind, namespace, name)
		if err != nil {
			return err
		}
		if condition := Condition(object, conditionType); condition.Status != metav1.ConditionTrue {
			return fmt.Errorf("%s %s is not %s: %s: %s", kind, name, conditionType, condition.Reason, condition.Message)
		}
		return nil
	})
}
