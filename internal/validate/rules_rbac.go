package validate

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/headroom-k8s/headroom/internal/values"
)

func (r *rules) role(role *rbacv1.Role)               { r.policyRules(role.Rules, true) }
func (r *rules) clusterRole(role *rbacv1.ClusterRole) { r.policyRules(role.Rules, false) }

func (r *rules) policyRules(policyRules []rbacv1.PolicyRule, namespaced bool) {
	for i, rule := range policyRules {
		at := values.Keys("rules").Index(i)
		r.requireIf(len(rule.Verbs) == 0, at.Child("verbs"))
		if len(rule.NonResourceURLs) > 0 {
			r.refuseIf(namespaced || len(rule.APIGroups)+len(rule.Resources) > 0, at.Child("nonResourceURLs"), "needs a rule of its own, in a ClusterRole")
			continue
		}
		r.requireIf(len(rule.APIGroups) == 0, at.Child("apiGroups"))
		r.requireIf(len(rule.Resources) == 0, at.Child("resources"))
	}
}

func (r *rules) roleBinding(binding *rbacv1.RoleBinding) {
	r.binding(binding.RoleRef, binding.Subjects, "Role", "ClusterRole")
}

func (r *rules) clusterRoleBinding(binding *rbacv1.ClusterRoleBinding) {
	r.binding(binding.RoleRef, binding.Subjects, "ClusterRole")
	for i, subject := range binding.Subjects {
		r.requireIf(subject.Kind == rbacv1.ServiceAccountKind && subject.Namespace == "", values.Keys("subjects").Index(i).Child("namespace"))
	}
}

func (r *rules) binding(role rbacv1.RoleRef, subjects []rbacv1.Subject, roleKinds ...string) {
	path := values.Keys("roleRef")
	oneOf(r, path.Child("apiGroup"), role.APIGroup, rbacv1.GroupName)
	r.requireIf(role.Kind == "", path.Child("kind"))
	oneOf(r, path.Child("kind"), role.Kind, roleKinds...)
	r.pathSegment(path.Child("name"), role.Name)
	for i, subject := range subjects {
		at := values.Keys("subjects").Index(i)
		r.requireIf(subject.Kind == "", at.Child("kind"))
		oneOf(r, at.Child("kind"), subject.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
		if subject.Kind == rbacv1.ServiceAccountKind {
			r.subdomain(at.Child("name"), subject.Name)
			r.refuseIf(subject.APIGroup != "", at.Child("apiGroup"), "must be empty for a ServiceAccount")
		} else {
			r.requireIf(subject.Name == "", at.Child("name"))
			oneOf(r, at.Child("apiGroup"), subject.APIGroup, rbacv1.GroupName)
		}
	}
}
