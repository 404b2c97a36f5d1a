package sandbox

import (
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/headroom-k8s/headroom/test/sandbox/standin"
)

// The names that Cozystack gives to a tenant's quota and LimitRange.
const (
	TenantQuota      = "tenant-quota"
	TenantLimitRange = "tenant-range-limits"
)

// PlatformValues is the content of each tenant's Secret cozystack-values.
const PlatformValues = `_cluster:
  cluster-domain: cozy.local
  cpu-allocation-ratio: "10"
  memory-allocation-ratio: "1"
  ephemeral-storage-allocation-ratio: "40"
_namespace:
  host: sandbox.example
`

// AddNamespace makes a namespace and waits until pods can be created in it.
func (s *Sandbox) AddNamespace(name string, labels map[string]string) error {
	if err := s.Client.Create(s.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}); err != nil {
		return err
	}
	if s.options.NoControllers {
		return s.Client.Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}})
	}
	return s.awaitServiceAccount(name)
}

// AddTenant makes a namespace as Cozystack does, and returns its administrator, who may order
// applications but not read HelmReleases, Deployments, Secrets or nodes. With a quota, such as
// "limits.memory=8Gi", the tenant also gets Cozystack's LimitRange. It needs Flux.
func (s *Sandbox) AddTenant(namespace, quota string) (*User, error) {
	if err := s.AddNamespace(namespace, nil); err != nil {
		return nil, err
	}
	err := s.Client.Create(s.ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: standin.PlatformSecret},
		StringData: map[string]string{"values.yaml": PlatformValues},
	})
	if err != nil {
		return nil, err
	}
	if quota != "" {
		if err := s.Client.Create(s.ctx, tenantLimitRange(namespace)); err != nil {
			return nil, err
		}
		if err := s.SetQuota(namespace, quota); err != nil {
			return nil, err
		}
	}
	return s.TenantUser(namespace, "admin")
}

func tenantLimitRange(namespace string) *corev1.LimitRange {
	return &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: TenantLimitRange},
		Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
			Type:           corev1.LimitTypeContainer,
			Default:        Resources("cpu=250m,memory=128Mi,ephemeral-storage=2Gi"),
			DefaultRequest: Resources("cpu=25m,memory=128Mi,ephemeral-storage=50Mi"),
		}}},
	}
}

// SetQuota creates or replaces a namespace's tenant-quota, and waits until it is enforced.
func (s *Sandbox) SetQuota(namespace, hard string) error {
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: TenantQuota}}
	return Poll(func() error {
		_, err := controllerutil.CreateOrUpdate(s.ctx, s.Client, quota, func() error {
			quota.Spec.Hard = Resources(hard)
			return nil
		})
		enforced := equality.Semantic.DeepEqual(quota.Status.Hard, quota.Spec.Hard) && len(quota.Status.Used) == len(quota.Spec.Hard)
		if err == nil && !enforced && !s.options.NoControllers {
			return fmt.Errorf("the quota of %s has no status yet", namespace)
		}
		return err
	})
}

// TenantUser makes the user <namespace>-<role>, who holds the ClusterRole cozy:tenant:<role>
// (view, use or admin) in the namespace.
func (s *Sandbox) TenantUser(namespace, role string) (*User, error) {
	name := namespace + "-" + role
	err := s.Client.Create(s.ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cozy:tenant:" + role},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: name}},
	})
	if client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	user, err := s.certifiedUser(name, namespace, name)
	if err != nil || s.options.NoControllers {
		return user, err
	}
	return user, user.AwaitPermission(authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Resource: "pods"})
}

// AwaitPermission waits until RBAC lets the user do something.
func (u *User) AwaitPermission(action authorizationv1.ResourceAttributes) error {
	return Poll(func() error {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &action}}
		if err := u.Client.Create(u.ctx, review); err != nil || review.Status.Allowed {
			return err
		}
		return fmt.Errorf("%s may not %s %s", u.Name, action.Verb, action.Resource)
	})
}
