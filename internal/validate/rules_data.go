package validate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/values"
)

// requiredKeys are the keys that a Secret of a type must have.
var requiredKeys = map[corev1.SecretType][]string{
	corev1.SecretTypeTLS:              {corev1.TLSCertKey, corev1.TLSPrivateKeyKey},
	corev1.SecretTypeDockerConfigJson: {corev1.DockerConfigJsonKey},
	corev1.SecretTypeDockercfg:        {corev1.DockerConfigKey},
	corev1.SecretTypeSSHAuth:          {corev1.SSHAuthPrivateKey},
}

func (r *rules) configMap(*corev1.ConfigMap) { r.contents(r.object.contents) }

func (r *rules) secret(secret *corev1.Secret) {
	contents := r.object.contents
	r.contents(contents)
	if secret.Type == corev1.SecretTypeServiceAccountToken && secret.Annotations[corev1.ServiceAccountNameKey] == "" {
		r.invalid(values.Keys("metadata", "annotations", corev1.ServiceAccountNameKey), "", "is required in a Secret of the type "+string(secret.Type)).onCreate = true
	}
	for _, key := range requiredKeys[secret.Type] {
		if !slices.ContainsFunc(contents.Entries, func(entry render.Entry) bool { return entry.Key == key }) {
			// A chart may omit these keys for an existing Secret that something else has filled in.
			r.invalid(values.Keys("data", key), "", "is required in a Secret of the type "+string(secret.Type)).onCreate = true
		}
	}
}

// contents validates the data of a Secret or ConfigMap. Its faults never quote a value.
func (r *rules) contents(contents *render.Contents) {
	for _, field := range contents.NotMaps {
		r.invalid(values.Keys(field), "", "must be an object")
	}
	sizes := map[string]int{}
	for _, entry := range contents.Entries {
		at := values.Keys(entry.Field, entry.Key)
		r.dataKey(values.Keys(entry.Field), entry.Key)
		r.refuseIf(entry.NotText, at, "must be text, so a number or a boolean needs quotes")
		r.refuseIf(entry.NotBase64, at, "is not in base64")
		sizes[entry.Key] = entry.Size
	}
	total := 0
	for _, size := range sizes {
		total += size
	}
	r.refuseIf(total > corev1.MaxSecretSize, values.Keys("data"), "may not be larger than 1Mi in all")
}
