package diagnose

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

const maxLogBytes = 64 << 10

// TailLog returns the last lines of a container's log, without control characters.
func TailLog(ctx context.Context, pods corev1client.PodsGetter, container v1alpha1.ContainerRef, lines int64) (string, error) {
	read := func(previous bool) (string, error) {
		limit := int64(maxLogBytes)
		options := &corev1.PodLogOptions{Container: container.Name, Previous: previous, TailLines: &lines, LimitBytes: &limit}
		result := pods.Pods(container.Namespace).GetLogs(container.Pod, options).Do(ctx)
		if err := result.Error(); err != nil {
			return "", err
		}
		log, _ := result.Raw()
		// The kubelet answers 200 with this text once it has removed a container.
		if strings.HasPrefix(string(log), "unable to retrieve container logs") {
			return "", errors.New(string(log))
		}
		return strings.TrimRight(printable(string(log)), "\n"), nil
	}
	log, err := read(container.Previous)
	if err != nil && container.Previous {
		log, err = read(false)
	}
	if err != nil {
		return "", fmt.Errorf("could not read the log of container %s in pod %s: %w", container.Name, container.Pod, err)
	}
	return log, nil
}
