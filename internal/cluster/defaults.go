package cluster

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// applyDefaults gives an object from a file the defaults that it would have once stored, as far as
// a View's readers depend on them.
func applyDefaults(object metav1.Object) {
	switch typed := object.(type) {
	case *corev1.Namespace:
		metav1.SetMetaDataLabel(&typed.ObjectMeta, corev1.LabelMetadataName, typed.Name)
	case *corev1.Pod:
		for _, containers := range [][]corev1.Container{typed.Spec.InitContainers, typed.Spec.Containers} {
			for i := range containers {
				resources := &containers[i].Resources
				resources.Requests = filled(resources.Requests, resources.Limits)
			}
		}
	case *corev1.LimitRange:
		for i := range typed.Spec.Limits {
			if item := &typed.Spec.Limits[i]; item.Type == corev1.LimitTypeContainer {
				item.Default = filled(item.Default, item.Max)
				item.DefaultRequest = filled(filled(item.DefaultRequest, item.Default), item.Min)
			}
		}
	case *corev1.PersistentVolume:
		if typed.Status.Phase == "" && (typed.Spec.ClaimRef == nil || typed.Spec.ClaimRef.UID == "") {
			typed.Status.Phase = corev1.VolumeAvailable
		}
	case *storagev1.StorageClass:
		if typed.VolumeBindingMode == nil {
			typed.VolumeBindingMode = new(storagev1.VolumeBindingImmediate)
		}
	}
}

// filled returns list with the entries of fallback that it lacks.
func filled(list, fallback corev1.ResourceList) corev1.ResourceList {
	if len(fallback) == 0 {
		return list
	}
	merged := maps.Clone(fallback)
	maps.Copy(merged, list)
	return merged
}
