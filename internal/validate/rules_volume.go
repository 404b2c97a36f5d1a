package validate

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-k8s/headroom/internal/values"
)

// volumes returns the names that containers may mount.
func (r *rules) volumes(path values.Path, volumes []corev1.Volume, claims []corev1.PersistentVolumeClaim) seen {
	names := seen{}
	for i := range volumes {
		volume, at := &volumes[i], path.Index(i)
		if slices.ContainsFunc(claims, func(claim corev1.PersistentVolumeClaim) bool { return claim.Name == volume.Name }) {
			continue
		}
		r.dnsLabel(at.Child("name"), volume.Name)
		r.unique(names, at.Child("name"), volume.Name)
		r.volumeSource(at, &volume.VolumeSource)
	}
	for i := range claims {
		names[claims[i].Name] = true
	}
	return names
}

// volumeSource accepts a volume without a source, which defaults to emptyDir.
func (r *rules) volumeSource(path values.Path, source *corev1.VolumeSource) {
	r.refuseIf(countSet(source) > 1, path, "may have only one source")
	if secret, at := source.Secret, path.Child("secret"); secret != nil {
		r.requireIf(secret.SecretName == "", at.Child("secretName"))
		r.files(at, secret.DefaultMode, secret.Items)
	}
	if configMap, at := source.ConfigMap, path.Child("configMap"); configMap != nil {
		r.requireIf(configMap.Name == "", at.Child("name"))
		r.files(at, configMap.DefaultMode, configMap.Items)
	}
	if host, at := source.HostPath, path.Child("hostPath"); host != nil {
		r.requireIf(host.Path == "", at.Child("path"))
		oneOf(r, at.Child("type"), ptr.Deref(host.Type, ""), "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice")
	}
	if claim := source.PersistentVolumeClaim; claim != nil {
		r.requireIf(claim.ClaimName == "", path.Child("persistentVolumeClaim", "claimName"))
	}
	if projected := source.Projected; projected != nil {
		r.files(path.Child("projected"), projected.DefaultMode, nil)
		for i, source := range projected.Sources {
			at := path.Child("projected", "sources").Index(i)
			r.requireIf(source.Secret != nil && source.Secret.Name == "", at.Child("secret", "name"))
			r.requireIf(source.ConfigMap != nil && source.ConfigMap.Name == "", at.Child("configMap", "name"))
			if token := source.ServiceAccountToken; token != nil {
				atLeast(r, at.Child("serviceAccountToken", "expirationSeconds"), token.ExpirationSeconds, 600)
			}
		}
	}
	if nfs := source.NFS; nfs != nil {
		r.requireIf(nfs.Server == "", path.Child("nfs", "server"))
		r.refuseIf(!strings.HasPrefix(nfs.Path, "/"), path.Child("nfs", "path"), "must start with /")
	}
	r.requireIf(source.CSI != nil && source.CSI.Driver == "", path.Child("csi", "driver"))
	if ephemeral, at := source.Ephemeral, path.Child("ephemeral", "volumeClaimTemplate"); ephemeral != nil {
		if r.requireIf(ephemeral.VolumeClaimTemplate == nil, at); ephemeral.VolumeClaimTemplate != nil {
			r.claimSpec(at.Child("spec"), &ephemeral.VolumeClaimTemplate.Spec)
		}
	}
}

func (r *rules) files(path values.Path, defaultMode *int32, items []corev1.KeyToPath) {
	between(r, path.Child("defaultMode"), defaultMode, 0, 0o777)
	for i, item := range items {
		at := path.Child("items").Index(i)
		r.requireIf(item.Key == "", at.Child("key"))
		r.requireIf(item.Path == "", at.Child("path"))
		r.relativePath(at.Child("path"), item.Path)
		between(r, at.Child("mode"), item.Mode, 0, 0o777)
	}
}

func (r *rules) relativePath(path values.Path, value string) {
	if strings.HasPrefix(value, "/") || slices.Contains(strings.Split(value, "/"), "..") {
		r.invalid(path, value, "must be a relative path without ..")
	}
}

func (r *rules) claim(claim *corev1.PersistentVolumeClaim) { r.claimSpec(specPath, &claim.Spec) }

func (r *rules) claimSpec(path values.Path, spec *corev1.PersistentVolumeClaimSpec) {
	modes, size := path.Child("accessModes"), path.Child("resources", "requests", "storage")
	r.requireIf(len(spec.AccessModes) == 0, modes)
	for i, mode := range spec.AccessModes {
		r.requireIf(mode == "", modes.Index(i))
		oneOf(r, modes.Index(i), mode, "ReadWriteOnce", "ReadWriteMany", "ReadOnlyMany", "ReadWriteOncePod")
	}
	r.refuseIf(slices.Contains(spec.AccessModes, corev1.ReadWriteOncePod) && len(slices.Compact(slices.Clone(spec.AccessModes))) > 1,
		modes, "may not have ReadWriteOncePod with other modes")
	amount, stated := spec.Resources.Requests[corev1.ResourceStorage]
	if r.requireIf(!stated, size); stated && amount.Sign() <= 0 {
		r.invalid(size, amount.String(), "must be above 0")
	}
	r.optional((*rules).subdomain, path.Child("storageClassName"), ptr.Deref(spec.StorageClassName, ""))
	oneOf(r, path.Child("volumeMode"), ptr.Deref(spec.VolumeMode, ""), "Filesystem", "Block")
	r.selector(path.Child("selector"), spec.Selector)
}

// countSet counts the alternatives that are chosen in a struct of pointers.
func countSet[T any](union *T) (count int) {
	fields := reflect.ValueOf(union).Elem()
	for i := range fields.NumField() {
		if !fields.Field(i).IsZero() {
			count++
		}
	}
	return count
}
