package cli

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cli/checker"
	"github.com/headroom-k8s/headroom/internal/cli/doctor"
	"github.com/headroom-k8s/headroom/internal/cluster/live"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/terminal"
	"github.com/headroom-k8s/headroom/internal/text"
)

func newDoctor(s *session) *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Say whether Headroom's installation works, and what to do if not",
		Long: `Checks the webhook, its certificate, the server's rights and mode, Cozystack's version, and each kind's chart and rules.
It stores nothing. Most checks need an administrator's rights, and give "unknown" without them.
Exits with 1 when a check fails.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if output != "text" && output != "json" {
				return fmt.Errorf("--output must be text or json, not %q", output)
			}
			examined, err := s.doctorCluster()
			if err != nil {
				return err
			}
			results := doctor.Examine(command.Context(), examined)
			if err := s.printChecks(results, output); err != nil {
				return err
			}
			if slices.ContainsFunc(results, func(result doctor.Result) bool { return result.Status == doctor.Fail }) {
				return errFinding
			}
			return nil
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "text", "text or json")
	return command
}

func (s *session) doctorCluster() (doctor.Cluster, error) {
	examined := doctor.Cluster{Now: time.Now()}
	config, err := s.restConfig()
	if err != nil {
		return examined, err
	}
	if examined.Reader, err = live.Connect(config); err != nil {
		return examined, err
	}
	reviews, err := checker.NewLive(config)
	if err != nil {
		return examined, err
	}
	examined.Review = func(ctx context.Context, objects []*manifest.Object) (*v1alpha1.Report, error) {
		return reviews.Check(ctx, preflight.Bundle{Objects: objects, Namespace: s.namespace()})
	}
	config = rest.CopyConfig(config)
	config.QPS = -1
	access, err := authorizationclient.NewForConfig(config)
	if err != nil {
		return examined, err
	}
	mapper, err := s.kube.ToRESTMapper()
	examined.Allowed = serviceAccountAccess{access.SubjectAccessReviews(), mapper}.allowed
	return examined, err
}

type serviceAccountAccess struct {
	reviews authorizationclient.SubjectAccessReviewInterface
	mapper  meta.RESTMapper
}

func (a serviceAccountAccess) allowed(ctx context.Context, namespace, name string, permission doctor.Permission) (bool, error) {
	mapping, err := a.mapper.RESTMapping(permission.Kind)
	if meta.IsNoMatchError(err) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	review, err := a.reviews.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   "system:serviceaccount:" + namespace + ":" + name,
		Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + namespace},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: permission.Verb, Group: permission.Kind.Group, Resource: mapping.Resource.Resource, Name: permission.Name,
		},
	}}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}

func (s *session) printChecks(results []doctor.Result, output string) error {
	if output == "json" {
		return terminal.WriteJSON(s.Out, struct {
			Checks []doctor.Result `json:"checks"`
		}{results})
	}
	var out bytes.Buffer
	for _, result := range results {
		fmt.Fprintf(&out, "%-8s %-12s %s\n", result.Status, result.Check, text.OneLine(result.Message))
		for _, line := range append(result.Details, result.Action) {
			if line != "" {
				fmt.Fprintf(&out, "%21s %s\n", "", text.OneLine(line))
			}
		}
	}
	_, err := out.WriteTo(s.Out)
	return err
}
