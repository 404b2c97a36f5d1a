// Package web is the page that `kubectl headroom ui` serves. It only reads.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

const (
	maxRequestBytes = 2 << 20
	requestTimeout  = 2 * time.Minute
)

//go:embed assets
var assets embed.FS

// Cluster is what the page shows: a live cluster or a snapshot.
type Cluster struct {
	// Name is the kubeconfig context, or the snapshot's file.
	Name     string
	Snapshot bool
	// Namespace is the user's current one. With AllNamespaces, the list starts with every namespace that the user may read.
	Namespace     string
	AllNamespaces bool
	// KubectlFlags are added to the commands that the page suggests.
	KubectlFlags []string

	Reader   cluster.Reader
	Now      func() time.Time
	Check    func(context.Context, preflight.Bundle) (*v1alpha1.Report, error)
	Capacity func(context.Context, preflight.Question) (*v1alpha1.CapacityReport, error)
	// TailLog is nil for a snapshot.
	TailLog func(context.Context, v1alpha1.ContainerRef) (string, error)
	// DiscoverKinds lists the kinds of application for a user who may not list definitions. It is nil for a snapshot.
	DiscoverKinds func() ([]string, error)
}

func (c *Cluster) routes() http.Handler {
	// The folder is embedded, so this cannot fail.
	files, _ := fs.Sub(assets, "assets")
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.Handle("GET /api/context", endpoint(c.context))
	mux.Handle("GET /api/applications", endpoint(c.applications))
	mux.Handle("GET /api/application", endpoint(c.application))
	mux.Handle("GET /api/capacity", endpoint(c.capacity))
	mux.Handle("GET /api/spec", endpoint(c.storedSpec))
	mux.Handle("POST /api/check", endpoint(c.check))
	mux.Handle("POST /api/suggestion", endpoint(c.takeSuggestion))
	return mux
}

// endpoint answers with JSON, or with an error's text. The page chooses what to show by the error's status code.
func endpoint[T any](answer func(*http.Request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
		body, err := answer(r.WithContext(ctx))
		if err != nil {
			http.Error(w, err.Error(), statusOf(err))
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(body)
	})
}

// inputError is a mistake in what the user typed.
type inputError struct{ error }

func badInput(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

func statusOf(err error) int {
	switch {
	case errors.As(err, &inputError{}):
		return http.StatusBadRequest
	case errors.Is(err, diagnose.ErrNotFound):
		return http.StatusNotFound
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		return http.StatusForbidden
	default:
		return http.StatusBadGateway
	}
}

func decodeBody[T any](r *http.Request) (body T, err error) {
	var tooLarge *http.MaxBytesError
	if err := json.NewDecoder(r.Body).Decode(&body); errors.As(err, &tooLarge) {
		return body, badInput("the spec is larger than %d MiB", maxRequestBytes>>20)
	} else if err != nil {
		return body, badInput("the request is not the page's: %w", err)
	}
	return body, nil
}
