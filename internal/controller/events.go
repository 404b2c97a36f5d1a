package controller

import (
	"context"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/text"
)

const (
	maxEventMessage = 1024
	maxEventPrefix  = 200
)

// emit creates an event under the release's name, where Cozystack's dashboard lists it. Events
// with one key are created once; an empty key makes a new one each time.
func emit(ctx context.Context, writer client.Client, release *helmv2.HelmRelease, key, kind, reason, message, pointer string) error {
	now := metav1.Now()
	if key == "" {
		key = fmt.Sprintf("%x", now.UnixNano())
	}
	if pointer != "" {
		pointer = "\n  " + pointer
	}
	prefix := strings.TrimRight(release.Name[:min(len(release.Name), maxEventPrefix)], ".-")
	return client.IgnoreAlreadyExists(writer.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: release.Namespace, Name: prefix + "." + key},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind, Namespace: release.Namespace, Name: release.Name, UID: release.UID,
		},
		Type: kind, Reason: reason, Message: text.Truncate(message, maxEventMessage-len(pointer)) + pointer,
		Source: corev1.EventSource{Component: diagnose.EventSource}, ReportingController: diagnose.EventSource,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}))
}
