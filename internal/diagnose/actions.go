package diagnose

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// command is a kubectl command. Its namespace is empty for a cluster-scoped object.
type command struct {
	namespace string
	args      []string
}

// kubectl returns a command in an object's namespace. The object may be nil.
func kubectl(in *item, args ...string) *command {
	if in == nil {
		return &command{args: args}
	}
	return &command{in.Meta.Namespace, args}
}

func (c *command) String() string {
	words := slices.Concat([]string{"kubectl"}, c.args)
	if c.namespace != "" {
		words = append(words, "-n", c.namespace)
	}
	return shellWords(words)
}

// openToTenants says whether Cozystack's tenant roles allow a command. They cover applications, pods,
// Services and Ingresses, but no log, workload, claim or HelmRelease.
func (c *command) openToTenants() bool {
	resource, _, _ := strings.Cut(c.args[1], "/")
	return c.args[0] == "headroom" || strings.Contains(c.args[1], "/") && slices.Contains([]string{"pod", "service", "ingress"}, resource)
}

var shellWord = regexp.MustCompile(`^[\w./=:,@-]+$`)

// shellWords joins words so that a shell takes each as it is.
func shellWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !shellWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(printable(word), "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// addFlags makes each action's command reach the cluster that was diagnosed. The flags come last, since
// kubectl takes none before a plugin's name.
func addFlags(status *v1alpha1.DiagnosisStatus, flags []string) {
	for _, cause := range status.Causes {
		for i, action := range cause.Actions {
			if len(flags) > 0 && action.Command != "" && action.Type != v1alpha1.ActionLink {
				cause.Actions[i].Command += " " + shellWords(flags)
			}
		}
	}
}

// mayRun says whether the reader of a diagnosis may run a command.
func (x *explainer) mayRun(c *command) bool {
	tenant := (x.forTenant || x.root.placeholder) && ownership.IsApplication(x.root.Object)
	return !tenant || c.openToTenants()
}

// fixFor returns a fault's fix, reworded if the reader must ask an administrator to carry it out.
func fixFor(x *explainer, f *fault) string {
	// Cozystack writes these quotas from a Tenant's spec, and undoes any edit of them.
	if s := f.shortage; s != nil && s.Limit == finding.Quota && ownership.IsApplication(x.root.Object) && (s.Name == ownership.TenantQuota || s.Name == ownership.AllocatedQuota) {
		return "Ask for less, or ask an administrator to raise " + values.Keys(string(s.Resource)).Under("spec.resourceQuotas") + " of the Tenant that sets quota " + s.Name + "."
	}
	if f.command == nil || x.mayRun(f.command) || f.referred {
		return f.fix
	}
	return f.fix + " Ask an administrator to run " + f.command.String() + "."
}

func actionsFor(x *explainer, f *fault) []v1alpha1.CauseAction {
	fix := v1alpha1.CauseAction{Type: v1alpha1.ActionFix, Label: strings.TrimSuffix(text.OneLine(fixFor(x, f)), ".")}
	switch {
	case f.command != nil && x.mayRun(f.command):
		fix.Command = f.command.String()
	case f.edit:
		fix.Command = kubectl(x.root, "edit", editArgument(x)).String()
	}
	actions := []v1alpha1.CauseAction{fix}
	offer := func(action v1alpha1.CauseAction, c *command) {
		if action.Command = c.String(); x.mayRun(c) {
			actions = append(actions, action)
		}
	}
	if c := f.container; c != nil {
		logs := &command{c.Namespace, []string{"logs", c.Pod, "-c", c.Name}}
		if c.Previous {
			logs.args = append(logs.args, "--previous")
		}
		offer(v1alpha1.CauseAction{Type: v1alpha1.ActionLogs, Label: "Read the log of container " + c.Name}, logs)
	}
	if release := f.at.nearestRelease(); !isTrue(release.ready) && !release.placeholder && !release.release().Spec.Suspend && attemptOf(release).givenUp() {
		offer(v1alpha1.CauseAction{Type: v1alpha1.ActionRetry, Label: "Then have Flux try again"}, retryCommand(release))
	}
	offer(v1alpha1.CauseAction{Type: v1alpha1.ActionRecheck, Label: "Watch it recover"}, kubectl(x.root, "headroom", "diagnose", diagnoseArgument(x), "--watch"))
	return append(actions, v1alpha1.CauseAction{Type: v1alpha1.ActionLink, Label: "Read about " + string(f.code.Reason()), Command: reason.ExplainCommand(f.code.Reason())})
}

// diagnoseArgument is the application as the diagnose command takes it.
func diagnoseArgument(x *explainer) string {
	if app, ok := ownership.ApplicationOf(&x.root.Meta); ok {
		return strings.ToLower(app.Kind) + "/" + app.Name
	}
	return "helmrelease/" + x.root.Meta.Name
}

// editArgument names the application for kubectl edit. It includes the group, since a kind such as
// Ingress exists in several.
func editArgument(x *explainer) string {
	if app, ok := ownership.ApplicationOf(&x.root.Meta); ok {
		return cmp.Or(x.resource, strings.ToLower(app.Kind)) + "." + application.Group + "/" + app.Name
	}
	return diagnoseArgument(x)
}

// retryCommand clears the count of failures.
func retryCommand(release *item) *command { return requestCommand(release, "resetAt") }

// forceCommand upgrades a release though nothing has changed.
func forceCommand(release *item) *command { return requestCommand(release, "forceAt") }

// requestCommand sets Flux's requestedAt annotation and the request's annotation to the same token. Flux
// acts only if the token differs from the last one that it handled.
func requestCommand(release *item, request string) *command {
	status := release.release().Status
	token := fmt.Sprintf("retry-%08x", crc32.ChecksumIEEE([]byte(status.LastHandledReconcileAt+status.LastHandledResetAt)))
	return kubectl(release, "annotate", "helmrelease/"+release.Meta.Name, "--overwrite",
		"reconcile.fluxcd.io/requestedAt="+token, "reconcile.fluxcd.io/"+request+"="+token)
}

func describe(it *item) *command {
	resource := strings.ToLower(it.Kind)
	if isCustom(it.kind) || it.kind.Group == cluster.HelmChartKind.Group {
		resource += "." + it.kind.Group
	}
	return kubectl(it, "describe", resource+"/"+it.Meta.Name)
}
