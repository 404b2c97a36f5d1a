package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

// A refusal says why a Review gets no report, with its HTTP status.
type refusal struct {
	status int32
	error
}

// review fills in a Review's report. Unlike an order it fails closed, so that no pipeline passes during an outage.
func (s *Server) review(ctx context.Context, request admission.Request) admission.Response {
	start := time.Now()
	report, refused := s.reportOn(ctx, request)
	log := s.Log.WithValues("entry", reviewEntry, "uid", string(request.UID), "namespace", request.Namespace, "user", request.UserInfo.Username)
	if refused != nil {
		log.Info("review refused", "message", refused.Error())
		if refused.status == http.StatusForbidden {
			return admission.Denied(refused.Error())
		}
		return admission.Errored(refused.status, refused)
	}
	var findings []v1alpha1.Finding
	for _, result := range report.Results {
		if result.Verdict == report.Verdict {
			findings = append(findings, result.Findings...)
		}
	}
	s.Metrics.Decided(reviewEntry, "Review", report.Verdict, findings, time.Since(start))
	log.Info("decision", "verdict", string(report.Verdict), "results", len(report.Results), "findings", codes(findings), "seconds", time.Since(start).Seconds())
	response := admission.Patched("", webhook.JSONPatchOp{Operation: "add", Path: "/status", Value: report})
	response.AuditAnnotations = map[string]string{"verdict": string(report.Verdict)}
	return response
}

func (s *Server) reportOn(ctx context.Context, request admission.Request) (*v1alpha1.Report, *refusal) {
	if request.DryRun == nil || !*request.DryRun {
		return nil, &refusal{http.StatusForbidden, errors.New("a Review is never stored: create it with --dry-run=server, or use kubectl headroom check")}
	}
	if s.Synced() != nil {
		return nil, &refusal{http.StatusServiceUnavailable, errors.New("the cluster has not been read yet; try again")}
	}
	granted, leave := s.load.enter(request.Namespace)
	defer leave()
	if granted != judgeFully {
		return nil, &refusal{http.StatusTooManyRequests, errors.New("too many requests at once; try again")}
	}
	deadline, ok := usableTime(ctx)
	if !ok {
		deadline = s.Deadline
	}
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	var review v1alpha1.Review
	if err := json.Unmarshal(request.Object.Raw, &review); err != nil {
		return nil, &refusal{http.StatusBadRequest, err}
	}
	bundle, refused := bundleOf(ctx, request, review, accessOf(s.Authorizer, request.UserInfo))
	if refused != nil {
		return nil, refused
	}
	report, err := s.answer(ctx, bundle, review.Spec.Capacity)
	if ctx.Err() != nil {
		return nil, &refusal{http.StatusGatewayTimeout, fmt.Errorf("no report within %s; check fewer objects at a time", deadline)}
	}
	if errors.Is(err, preflight.ErrForbidden) {
		return nil, &refusal{http.StatusForbidden, err}
	} else if err != nil {
		return nil, &refusal{http.StatusBadRequest, err}
	}
	return report, nil
}

func (s *Server) answer(ctx context.Context, bundle preflight.Bundle, query *v1alpha1.CapacityQuery) (*v1alpha1.Report, error) {
	if query == nil {
		return s.Engine.CheckBundle(ctx, bundle)
	}
	room, err := s.Engine.Capacity(ctx, preflight.Question{Bundle: bundle, AllNamespaces: query.AllNamespaces})
	return &v1alpha1.Report{Verdict: v1alpha1.VerdictAllow, Results: []v1alpha1.Result{}, Capacity: room}, err
}

func bundleOf(ctx context.Context, request admission.Request, review v1alpha1.Review, may preflight.Access) (preflight.Bundle, *refusal) {
	bundle := preflight.Bundle{Namespace: request.Namespace, May: may}
	if len(review.Spec.Objects) > v1alpha1.MaxReviewObjects {
		return bundle, &refusal{http.StatusRequestEntityTooLarge, fmt.Errorf("a Review holds at most %d objects", v1alpha1.MaxReviewObjects)}
	}
	for i, raw := range review.Spec.Objects {
		object, err := manifest.FromJSON(raw.Raw)
		if err != nil {
			return bundle, &refusal{http.StatusBadRequest, fmt.Errorf("spec.objects[%d]: %w", i, err)}
		}
		kind, namespace := object.GroupKind(), object.InNamespace(request.Namespace).Meta.Namespace
		// Context and cluster-scoped objects get no result. The engine limits what they can read.
		if !preflight.IsContext(kind) && !cluster.ClusterScoped(kind) && !may(ctx, "create", kind, namespace, "") {
			return bundle, &refusal{http.StatusForbidden, fmt.Errorf("%s may not create %s in namespace %s, so it is not judged", request.UserInfo.Username, object, namespace)}
		}
		bundle.Objects = append(bundle.Objects, object)
	}
	bundle.Nodes = review.Spec.Nodes && may(ctx, "list", schema.GroupKind{Kind: "Node"}, "", "")
	return bundle, nil
}
