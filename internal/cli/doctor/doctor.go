// Package doctor says whether an installation of Headroom works, and what to do where it does not.
package doctor

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Status is the outcome of one check.
type Status string

// The statuses. Unknown means that the caller could not read what the check needs.
const (
	OK      Status = "ok"
	Warn    Status = "warn"
	Fail    Status = "fail"
	Unknown Status = "unknown"
)

// Result is what one check found.
type Result struct {
	Check   string   `json:"check"`
	Status  Status   `json:"status"`
	Message string   `json:"message"`
	Details []string `json:"details,omitempty"`
	// Action says what to do, unless the status is OK.
	Action string `json:"action,omitempty"`
}

// Permission is one thing that the server needs to be allowed in every namespace.
type Permission struct {
	Verb string
	Kind schema.GroupKind
	// Name is empty for all objects of the kind.
	Name string
}

// Cluster is how the checks reach the installation. None of its functions stores anything.
type Cluster struct {
	Reader cluster.Reader
	// Review has the server judge objects in the caller's namespace.
	Review func(ctx context.Context, objects []*manifest.Object) (*v1alpha1.Report, error)
	// Allowed says whether a ServiceAccount has a permission. It is true for a kind that is not served.
	Allowed func(ctx context.Context, namespace, serviceAccount string, permission Permission) (bool, error)
	Now     time.Time
}

var checks = []struct {
	name string
	run  func(context.Context, *installation) Result
}{
	{"webhook", checkWebhook},
	{"orders", checkOrders},
	{"certificate", checkCertificate},
	{"rights", checkRights},
	{"mode", checkMode},
	{"cozystack", checkCozystack},
	{"charts", checkCharts},
	{"rules", checkRules},
}

// Examine runs every check.
func Examine(ctx context.Context, c Cluster) []Result {
	found := newInstallation(ctx, c)
	results := make([]Result, len(checks))
	for i, check := range checks {
		results[i] = check.run(ctx, found)
		results[i].Check = check.name
	}
	return results
}

func ok(format string, args ...any) Result {
	return Result{Status: OK, Message: fmt.Sprintf(format, args...)}
}

func unknown(err error) Result {
	return Result{Status: Unknown, Message: fmt.Sprintf("Not checked: %v.", err)}
}
