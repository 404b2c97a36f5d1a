package controller

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/panics"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	maxPending       = 4096
	maxWarningEvents = 5
	pollEvery        = 250 * time.Millisecond
	// pendingFor is how long to wait for an admitted order to be stored. It may never be, if a later
	// webhook rejects it.
	pendingFor = 30 * time.Second
)

// Admitted is an order that the webhook let through.
type Admitted struct {
	Namespace, Release string
	Values             values.Digest
	Findings           []v1alpha1.Finding
}

// pendingOrder is an order whose release has not been seen yet.
type pendingOrder struct {
	client.ObjectKey
	values   values.Digest
	findings []v1alpha1.Finding
	until    time.Time
	// seen is the last version of the release that did not match.
	seen *manifest.Object
}

// admissions follows admitted orders until they are stored. Their warnings then become events,
// since Cozystack's dashboard shows no admission warnings.
type admissions struct {
	reader cluster.Reader
	client client.Client
	tally  *tally
	log    logr.Logger
	orders chan Admitted
}

func newAdmissions(reader cluster.Reader, writer client.Client, tally *tally, log logr.Logger) *admissions {
	return &admissions{reader: reader, client: writer, tally: tally, log: log, orders: make(chan Admitted, 256)}
}

func (a *admissions) run(ctx context.Context) {
	type orderKey struct {
		client.ObjectKey
		values values.Digest
	}
	waiting := map[orderKey]*pendingOrder{}
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case order := <-a.orders:
			if release := (client.ObjectKey{Namespace: order.Namespace, Name: order.Release}); len(waiting) < maxPending {
				waiting[orderKey{release, order.Values}] = &pendingOrder{ObjectKey: release, values: order.Values, findings: order.Findings, until: time.Now().Add(pendingFor)}
			}
		case now := <-ticker.C:
			maps.DeleteFunc(waiting, func(_ orderKey, order *pendingOrder) bool {
				return a.recordIfStored(ctx, order) || now.After(order.until)
			})
		}
	}
}

// recordIfStored says whether an order has been stored. If so, it counts it and emits its warnings.
func (a *admissions) recordIfStored(ctx context.Context, order *pendingOrder) bool {
	defer panics.Recover("recording an admission", nil)
	object, _ := a.reader.Get(ctx, cluster.HelmReleaseKind, order.Namespace, order.Name)
	if object == nil || object == order.seen {
		return false
	}
	order.seen = object
	release, err := manifest.Decode[helmv2.HelmRelease](object)
	if err != nil {
		return false
	}
	var spec []byte
	if release.Spec.Values != nil {
		spec = release.Spec.Values.Raw
	}
	if tree, err := values.Parse(spec); err != nil || tree.Digest() != order.values {
		return false
	}
	a.tally.admitted(release, len(order.findings) == 0)
	for _, finding := range order.findings[:min(len(order.findings), maxWarningEvents)] {
		// The same order may be admitted twice, as a dry run and for real, and by two replicas.
		key := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, release.UID, release.Generation, finding.Message)))
		err := emit(ctx, a.client, release, key, corev1.EventTypeWarning, finding.Reason,
			"Admitted with a warning: "+finding.Message, reason.Pointer(reason.Reason(finding.Reason)))
		if err != nil && ctx.Err() == nil {
			a.log.Error(err, "Could not record an admission's warning as an event", "namespace", order.Namespace, "release", order.Name)
		}
	}
	return true
}
