package admission_test

import (
	"context"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/headroom-k8s/headroom/internal/admission"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

func TestATenantSeesOnlyItsOwnCapacity(t *testing.T) {
	other := strings.Replace(pt.Quota("pods: '77'", ""), pt.Namespace, "tenant-b", 1)
	h := serve(t, tenant(t, other).Config(), func(c *admission.Config) {
		c.Authorizer = func(_ context.Context, user authenticationv1.UserInfo, p admission.Permission) bool {
			return user.Username == "admin" || (user.Username == "tenant" && p.Namespace == pt.Namespace)
		}
	})
	question := func(spec string) string {
		return "{apiVersion: headroom.cozystack.io/v1alpha1, kind: Review, metadata: {name: r, namespace: tenant-a}, spec: {" + spec + "}}"
	}
	for user, namespaces := range map[string]int{"tenant": 1, "admin": 2, "stranger": 0} {
		room := reportIn(t, h.submit(admission.ReviewPath, question("capacity: {allNamespaces: true}"), dryRun, as(user))).Capacity
		if len(room.Namespaces) != namespaces || (room.Cluster != nil) != (user == "admin") {
			t.Errorf("%s: %+v", user, room)
		}
	}
	if response := h.submit(admission.ReviewPath, question("capacity: {}"), dryRun, as("stranger")); response.Allowed || response.Result.Code != 403 {
		t.Errorf("a stranger got %+v", response)
	}
	room := reportIn(t, h.submit(admission.ReviewPath, question("capacity: {}, objects: ["+pt.Application("Server", "a", "{}")+"]"), dryRun)).Capacity
	if got := room.Results[0]; got.Fits != 8 || got.LimitedBy != "limits.memory in quota tenant-quota" {
		t.Errorf("%+v", got)
	}
}
