package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap/zapcore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/quantity"
)

const (
	optInLabel        = "headroom.cozystack.io/helmreleases"
	leastRenderMemory = 64 << 20
	// The API server waits for a webhook for 30 s at most.
	longestDeadline = 28 * time.Second
)

var (
	ceilings  = map[string]v1alpha1.Action{"enforce": v1alpha1.ActionDeny, "warn": v1alpha1.ActionWarn, "audit": v1alpha1.ActionAudit}
	logLevels = map[string]zapcore.Level{"debug": zapcore.DebugLevel, "info": zapcore.InfoLevel, "error": zapcore.ErrorLevel}
)

type options struct {
	version                                       bool
	kubeconfig, certDir                           string
	webhookAddress, metricsAddress, healthAddress string
	mode, logLevel                                string
	deadline, hold, shutdownDelay, stuckAfter     time.Duration
	maxInFlight, renderWorkers, maxNesting        int
	renderMemory                                  int64
	lookupKinds                                   []schema.GroupKind
	fluxDefaultAccount                            string
	fluxUsers, apiUsers                           []string
	judgeAPICreates                               bool
	controller, rewriteReady, leaderElect         bool
	leaderNamespace                               string
	releaseNamespaces                             labels.Selector
}

func parseFlags(args []string, usage io.Writer) (*options, error) {
	o := &options{
		releaseNamespaces: labels.SelectorFromSet(labels.Set{optInLabel: "enabled"}),
		lookupKinds:       preflight.DefaultLookupKinds,
		fluxUsers:         []string{"system:serviceaccount:cozy-fluxcd:*", "system:serviceaccount:flux-system:helm-controller"},
		apiUsers:          []string{"system:serviceaccount:cozy-system:cozystack-api"},
	}
	flags := flag.NewFlagSet("webhook", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	o.define(flags)
	if err := flags.Parse(args); err != nil {
		if errors.Is(err, flag.ErrHelp) {
			flags.SetOutput(usage)
			flags.PrintDefaults()
		}
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q; a boolean flag takes its value as --flag=false", flags.Arg(0))
	}
	return o, o.validate()
}

func (o *options) define(flags *flag.FlagSet) {
	flags.BoolVar(&o.version, "version", false, "print the version and exit")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "path to a kubeconfig; by default $KUBECONFIG, else the pod's ServiceAccount")
	flags.StringVar(&o.certDir, "cert-dir", "/etc/headroom/tls", "folder with tls.crt and tls.key, which are reloaded when they change")
	flags.StringVar(&o.webhookAddress, "webhook-bind-address", ":9443", "address of the HTTPS webhook")
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", ":8080", "address of /metrics; 0 turns it off")
	flags.StringVar(&o.healthAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz; 0 turns them off")
	flags.StringVar(&o.mode, "mode", "enforce", "enforce; warn, to never deny; or audit, to only log")
	flags.StringVar(&o.logLevel, "log-level", "info", "debug, info or error")
	flags.DurationVar(&o.deadline, "deadline", 3*time.Second, "time for one decision")
	flags.DurationVar(&o.hold, "hold", 5*time.Second, "how long an admitted order counts before its release is seen; 0 takes no holds")
	flags.DurationVar(&o.shutdownDelay, "shutdown-delay", 5*time.Second, "how long to keep answering after SIGTERM, while endpoints are updated")
	flags.IntVar(&o.maxInFlight, "max-in-flight", 128, "orders that are rendered at once; one namespace gets half")
	flags.IntVar(&o.renderWorkers, "render-workers", 4, "charts that are rendered at once")
	flags.Func("render-memory", "memory cap of one render worker (default 256Mi)", o.setRenderMemory)
	flags.IntVar(&o.maxNesting, "max-nesting", preflight.DefaultMaxNesting, "levels of nested HelmReleases to follow")
	flags.Func("lookup-kinds", "comma-separated Kind.group that a chart's lookup may read (default: what Cozystack's charts need)", o.setLookupKinds)
	flags.StringVar(&o.fluxDefaultAccount, "flux-default-service-account", "", "helm-controller's --default-service-account, which writes the nested releases of a HelmRelease that names none")
	flags.Func("flux-users", "comma-separated users that helm-controller writes as (default "+strings.Join(o.fluxUsers, ",")+")", listInto(&o.fluxUsers))
	flags.Func("api-users", "comma-separated users that Cozystack's API writes as (default "+strings.Join(o.apiUsers, ",")+")", listInto(&o.apiUsers))
	flags.BoolVar(&o.judgeAPICreates, "judge-api-creates", true, "judge HelmReleases that Cozystack's API creates, as is needed before v1.5")
	flags.BoolVar(&o.controller, "controller", true, "keep a Diagnosis of each application")
	flags.BoolVar(&o.rewriteReady, "rewrite-ready", true, "put the root cause into a release's Ready condition")
	flags.Func("helmrelease-namespaces", "a LabelSelector, as JSON, for the namespaces whose plain HelmReleases are diagnosed (default: those labelled "+optInLabel+"=enabled)", o.setReleaseNamespaces)
	flags.DurationVar(&o.stuckAfter, "stuck-after", 5*time.Minute, "how long an application may be not ready before it counts as stuck")
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "run the controller in one replica at a time")
	flags.StringVar(&o.leaderNamespace, "leader-election-namespace", "", "namespace of the Lease; by default the pod's own")
}

func splitList(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })
}

func listInto(list *[]string) func(string) error {
	return func(value string) error {
		*list = splitList(value)
		return nil
	}
}

func (o *options) setRenderMemory(value string) error {
	amount, ok := quantity.Parse(value)
	if o.renderMemory = amount.Value(); !ok || o.renderMemory < leastRenderMemory {
		return errors.New("must be a quantity of 64Mi or more")
	}
	return nil
}

func (o *options) setReleaseNamespaces(value string) (err error) {
	var selector metav1.LabelSelector
	if err := yaml.UnmarshalStrict([]byte(value), &selector); err != nil {
		return err
	}
	o.releaseNamespaces, err = metav1.LabelSelectorAsSelector(&selector)
	return err
}

func (o *options) setLookupKinds(value string) error {
	o.lookupKinds = []schema.GroupKind{}
	for _, name := range splitList(value) {
		kind := schema.ParseGroupKind(name)
		if kind.Kind == "" || kind.Kind[0] < 'A' || kind.Kind[0] > 'Z' || strings.Contains(name, "/") {
			return fmt.Errorf("%q is not a Kind.group such as StatefulSet.apps", name)
		}
		if kind == cluster.SecretKind {
			return errors.New("lookup never reads Secrets")
		}
		o.lookupKinds = append(o.lookupKinds, kind)
	}
	return nil
}

func (o *options) validate() error {
	var problems []error
	require := func(holds bool, message string) {
		if !holds {
			problems = append(problems, errors.New(message))
		}
	}
	_, knownLevel := logLevels[o.logLevel]
	_, port, validAddress := splitAddress(o.webhookAddress)
	require(ceilings[o.mode] != "", fmt.Sprintf("--mode must be enforce, warn or audit, not %q", o.mode))
	require(knownLevel, fmt.Sprintf("--log-level must be debug, info or error, not %q", o.logLevel))
	require(validAddress && port > 0, "--webhook-bind-address must be [host]:port")
	require(isAddressOrOff(o.metricsAddress), "--metrics-bind-address must be [host]:port, or 0")
	require(isAddressOrOff(o.healthAddress), "--health-probe-bind-address must be [host]:port, or 0")
	require(o.deadline > 0 && o.deadline <= longestDeadline, "--deadline must be above 0 and at most "+longestDeadline.String())
	require(o.hold >= 0, "--hold must not be negative")
	require(o.shutdownDelay >= 0, "--shutdown-delay must not be negative")
	require(o.stuckAfter >= 0, "--stuck-after must not be negative")
	require(o.maxInFlight >= 1, "--max-in-flight must be 1 or more")
	require(o.renderWorkers >= 2, "--render-workers must be 2 or more, so that no tenant can hold them all")
	require(o.maxNesting >= 0, "--max-nesting must not be negative")
	return errors.Join(problems...)
}

func splitAddress(address string) (host string, port int, ok bool) {
	host, portText, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(portText, 10, 16)
	return host, int(number), err == nil && portErr == nil
}

func isAddressOrOff(address string) bool {
	_, _, ok := splitAddress(address)
	return ok || address == "0"
}
