package kubelet

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// missing holds the kubelet's errors about Secrets and ConfigMaps.
type missing struct {
	// mount is the error of a volume, which keeps the whole pod from starting.
	mount string
	// env is keyed by container.
	env map[string]string
}

func (m missing) none() bool { return m.mount == "" && len(m.env) == 0 }

type reference struct {
	kind, name, key string
	optional        *bool
}

func findMissing(ctx context.Context, reader client.Reader, pod *corev1.Pod) (missing, error) {
	absent := missing{env: map[string]string{}}
	for _, volume := range pod.Spec.Volumes {
		problem, err := firstProblem(ctx, reader, pod.Namespace, volumeReferences(volume))
		if err != nil {
			return absent, err
		}
		if problem != "" {
			absent.mount = fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", volume.Name, problem)
			return absent, nil
		}
	}
	for _, container := range allContainers(pod) {
		problem, err := firstProblem(ctx, reader, pod.Namespace, envReferences(container))
		if err != nil {
			return absent, err
		}
		if problem != "" {
			absent.env[container.Name] = problem
		}
	}
	return absent, nil
}

func volumeReferences(volume corev1.Volume) []reference {
	var references []reference
	if source := volume.Secret; source != nil {
		references = append(references, reference{"Secret", source.SecretName, "", source.Optional})
	}
	if source := volume.ConfigMap; source != nil {
		references = append(references, reference{"ConfigMap", source.Name, "", source.Optional})
	}
	if volume.Projected == nil || strings.HasPrefix(volume.Name, "kube-api-access-") {
		return references
	}
	for _, projection := range volume.Projected.Sources {
		if source := projection.Secret; source != nil {
			references = append(references, reference{"Secret", source.Name, "", source.Optional})
		}
		if source := projection.ConfigMap; source != nil {
			references = append(references, reference{"ConfigMap", source.Name, "", source.Optional})
		}
	}
	return references
}

func envReferences(container corev1.Container) []reference {
	var references []reference
	for _, from := range container.EnvFrom {
		if source := from.SecretRef; source != nil {
			references = append(references, reference{"Secret", source.Name, "", source.Optional})
		}
		if source := from.ConfigMapRef; source != nil {
			references = append(references, reference{"ConfigMap", source.Name, "", source.Optional})
		}
	}
	for _, variable := range container.Env {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if source := from.SecretKeyRef; source != nil {
			references = append(references, reference{"Secret", source.Name, source.Key, source.Optional})
		}
		if source := from.ConfigMapKeyRef; source != nil {
			references = append(references, reference{"ConfigMap", source.Name, source.Key, source.Optional})
		}
	}
	return references
}

func firstProblem(ctx context.Context, reader client.Reader, namespace string, references []reference) (string, error) {
	for _, ref := range references {
		if ptr.Deref(ref.optional, false) {
			continue
		}
		secret, configMap := &corev1.Secret{}, &corev1.ConfigMap{}
		var object client.Object = configMap
		if ref.kind == "Secret" {
			object = secret
		}
		if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.name}, object); apierrors.IsNotFound(err) {
			return fmt.Sprintf("%s %q not found", strings.ToLower(ref.kind), ref.name), nil
		} else if err != nil {
			return "", err
		}
		_, inSecret := secret.Data[ref.key]
		_, inConfigMap := configMap.Data[ref.key]
		if ref.key != "" && !inSecret && !inConfigMap {
			return fmt.Sprintf("couldn't find key %s in %s %s/%s", ref.key, ref.kind, namespace, ref.name), nil
		}
	}
	return "", nil
}
