package admission

import (
	"context"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

// Permission is one thing that a user may or may not do.
type Permission struct {
	Verb            string
	Kind            schema.GroupKind
	Namespace, Name string
}

// Authorizer says whether a user has a permission. It returns false if that cannot be determined.
type Authorizer func(ctx context.Context, user authenticationv1.UserInfo, permission Permission) bool

// NewAuthorizer asks the API server with SubjectAccessReviews.
func NewAuthorizer(reviews authorizationclient.SubjectAccessReviewInterface, mapper meta.RESTMapper) Authorizer {
	return func(ctx context.Context, user authenticationv1.UserInfo, permission Permission) bool {
		resource, _ := meta.UnsafeGuessKindToResource(permission.Kind.WithVersion(""))
		namespaced := false
		if mapping, err := mapper.RESTMapping(permission.Kind); err == nil {
			resource, namespaced = mapping.Resource, mapping.Scope.Name() == meta.RESTScopeNameNamespace
		}
		// A read of a cluster-scoped kind ignores the namespace, so a RoleBinding there must not permit
		// it. The API server makes one exception: a Namespace is in itself.
		if !namespaced && (permission.Verb == "get" || permission.Verb == "list") {
			if permission.Namespace = ""; permission.Kind == cluster.NamespaceKind {
				permission.Namespace = permission.Name
			}
		}
		extra := make(map[string]authorizationv1.ExtraValue, len(user.Extra))
		for key, value := range user.Extra {
			extra[key] = authorizationv1.ExtraValue(value)
		}
		review, err := reviews.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user.Username, Groups: user.Groups, UID: user.UID, Extra: extra,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: permission.Verb, Group: resource.Group, Resource: resource.Resource,
				Namespace: permission.Namespace, Name: permission.Name,
			},
		}}, metav1.CreateOptions{})
		return err == nil && review.Status.Allowed
	}
}

// accessOf returns a user's rights for one request. It asks about each permission only once.
func accessOf(authorize Authorizer, user authenticationv1.UserInfo) preflight.Access {
	var answers sync.Map
	return func(ctx context.Context, verb string, kind schema.GroupKind, namespace, name string) bool {
		permission := Permission{Verb: verb, Kind: kind, Namespace: namespace, Name: name}
		if allowed, asked := answers.Load(permission); asked {
			return allowed.(bool)
		}
		allowed := authorize(ctx, user, permission)
		answers.Store(permission, allowed)
		return allowed
	}
}
