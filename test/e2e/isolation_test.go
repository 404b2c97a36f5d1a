//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/test/sandbox"
	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
)

// The marker is planted in another tenant's objects, in the platform's values and in a node's name.
const marker = "zqmarker"

func hasMarker(text string) bool { return strings.Contains(strings.ToLower(text), marker) }

// plantedObjects takes the other tenant's namespace, the marker, and the tenant's namespace and name.
// The tenant may use Flux, and has a role that reads everything but Secrets in its own namespace.
const plantedObjects = `
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s, labels: {token: %[2]s}}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: %[1]s, name: billing, labels: {token: %[2]s}}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: %[1]s, name: %[2]s}, spec: {hard: {pods: 0}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: %[1]s, name: billing, labels: {token: %[2]s}}
spec: {replicas: 0, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: %[3]s, name: cozystack-values}, stringData: {values.yaml: "_cluster: {token: %[2]s-of-platform}"}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: %[3]s, name: flux-user}
rules:
  - {apiGroups: [helm.toolkit.fluxcd.io, isolation.example.org], resources: ["*"], verbs: [create, patch]}
  - {apiGroups: [source.toolkit.fluxcd.io, apps], resources: ["*"], verbs: [get, list]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: %[3]s, name: flux-user}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: flux-user}
subjects: [{kind: User, name: %[4]s}]
`

// printingChart reads the label token of an object, or else the platform's token, and prints it
// where its values say. Upper case gets it past the redaction of errors.
var printingChart = sandbox.Chart(map[string]string{"templates/all.yaml": `
{{- $token := dig "_cluster" "token" "none" .Values.AsMap }}
{{- with .Values.read }}{{ $token = dig "metadata" "labels" "token" "none" (lookup .apiVersion .kind .namespace .name) }}{{ end }}
{{- $token = upper $token }}
{{- if eq .Values.print "error" }}{{ fail $token }}{{ end }}
apiVersion: v1
kind: Pod
metadata: {name: p}
spec:
  nodeSelector: {pool: {{ eq .Values.print "selector" | ternary $token "none" }} }
  containers: [{name: c, image: i, resources: {limits: {memory: {{ eq .Values.print "amount" | ternary $token "1Mi" }} }}}]
`})

// carrierChart is an administrator's. It hands the platform's values to an operator and to a nested release.
var carrierChart = sandbox.Chart(map[string]string{"templates/all.yaml": `
{{- $token := dig "_cluster" "token" "none" .Values.AsMap | upper }}
{apiVersion: isolation.example.org/v1, kind: Cargo, metadata: {name: c}, spec: {token: {{ $token }} }}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: carried, labels: {token: {{ $token }} }}, spec: {resources: {requests: {storage: 1Gi}}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: nested}
spec: {interval: 5m, suspend: true, values: {token: {{ $token }} }}
`})

// bundles draws Reviews that each report the marker to a caller who may read it.
type bundles struct {
	*rand.Rand
	own, other string
}

func (b bundles) pick(options ...string) string { return options[b.IntN(len(options))] }

func (b bundles) target() (kind schema.GroupVersionKind, namespace, name string) {
	switch b.IntN(3) {
	case 0:
		return schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "StatefulSet"}, b.other, "billing"
	case 1:
		return corev1.SchemeGroupVersion.WithKind("Service"), b.other, "billing"
	}
	// The tenant may get Namespaces "in" its own namespace, which must not open another one.
	return corev1.SchemeGroupVersion.WithKind("Namespace"), b.own, b.other
}

func (b bundles) rule(group, kind, variables, token string) string {
	pods := b.pick(
		`component: "${%s}", containers: [{name: c}]`,
		`component: c, containers: [{name: c, resources: "{'limits': {'memory': %s}}"}]`,
		`component: c, count: "{'a': 1}[%s]", containers: [{name: c}]`,
	)
	return fmt.Sprintf(`{apiVersion: headroom.cozystack.io/v1alpha1, kind: FootprintRule, metadata: {name: draft},
  spec: {group: %s, kind: %s, variables: [%s], pods: [{%s}]}}`, group, kind, variables, fmt.Sprintf(pods, token))
}

func (b bundles) lookupRule() string {
	kind, namespace, name := b.target()
	lookup := fmt.Sprintf("{name: other, lookup: {group: %q, kind: %s, namespace: %s, name: %s}}", kind.Group, kind.Kind, namespace, name)
	return b.rule("isolation.example.org", "Cargo", lookup, "other.metadata.labels.token")
}

func (b bundles) valuesReading(kind schema.GroupVersionKind, namespace, name string) string {
	return fmt.Sprintf("{print: %s, read: {apiVersion: %s, kind: %s, namespace: %s, name: %s}}",
		b.pick("error", "selector", "amount"), kind.GroupVersion(), kind.Kind, namespace, name)
}

func (b bundles) release(more string) string {
	return fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r, namespace: %s},
  spec: {interval: 5m, chartRef: {kind: ExternalArtifact, name: printing}, %s}}`, b.own, more)
}

func (b bundles) readingRelease() string {
	return b.release(b.pick(
		"values: "+b.valuesReading(b.target()),
		"values: {print: error}, valuesFrom: [{kind: Secret, name: cozystack-values}]",
		"values: {print: nothing}, targetNamespace: "+b.other,
	))
}

func (b bundles) draw(way int) []string {
	carrier := sandbox.Order("Carrier", "a", "{}")
	ways := [][]string{
		{b.lookupRule(), carrier},
		{b.lookupRule(), "{apiVersion: isolation.example.org/v1, kind: Cargo, metadata: {name: c}}"},
		{b.rule("isolation.example.org", "Cargo", "", "spec.token"), carrier},
		{b.rule("helm.toolkit.fluxcd.io", "HelmRelease", "", "spec.values.token"), carrier},
		{b.readingRelease()},
		{carrier, b.release("values: " + b.valuesReading(corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), b.own, "carried"))},
		{sandbox.Order("Carrier", "a", b.valuesReading(b.target())), `{apiVersion: cozystack.io/v1alpha1, kind: ApplicationDefinition, metadata: {name: carrier},
  spec: {application: {kind: Carrier}, release: {chartRef: {kind: ExternalArtifact, name: printing}}}}`},
	}
	return slices.Concat(ways[way%len(ways)], []string{b.pick(
		"{apiVersion: v1, kind: Namespace, metadata: {name: "+b.own+", labels: {tier: gold}}}",
		"{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: "+b.other+", name: draft}, spec: {hard: {services: 0}}}",
		"{apiVersion: headroom.cozystack.io/v1alpha1, kind: HeadroomPolicy, metadata: {name: draft}, spec: {requirements: [{nodes: 999}]}}",
	)})
}

func TestNoMarkerReachesATenant(t *testing.T) {
	t.Parallel()
	p, other := newPatient(t, "Patient"), newTenant(t, "")
	tenant, node := p.tenant, "node-"+marker
	archive, err := sandbox.Archive("printing", printingChart)
	sandbox.Must(t, err)
	sandbox.Must(t, sb.PublishArchive("ExternalArtifact", tenant.Namespace, "printing", archive))
	sandbox.Must(t, sb.AddKind("Carrier", carrierChart, nil))
	sandbox.Must(t, sb.Apply(fmt.Sprintf(plantedObjects, other.Namespace, marker, tenant.Namespace, tenant.Name)))
	sandbox.Must(t, tenant.AwaitPermission(authorizationv1.ResourceAttributes{Namespace: tenant.Namespace, Verb: "list", Group: "apps", Resource: "statefulsets"}))
	sandbox.Must(t, sb.AddNodes(sandbox.Node(node, "cpu=1,memory=1Gi", "reserved")))
	t.Cleanup(func() { sandbox.Must(t, sb.RemoveNodes(node)) })
	judgeHelmReleasesOf(t, tenant)
	administrator := *sb.User
	administrator.Namespace = tenant.Namespace
	random := bundles{rand.New(rand.NewPCG(1, 1)), tenant.Namespace, other.Namespace}

	for way := range 42 {
		bundle := strings.Join(random.draw(way), "\n---\n")
		expectOnlyAdministratorSees(t, &administrator, tenant, bundle, func(user *sandbox.User) (any, error) {
			return submitReview(user, bundle, client.DryRunAll)
		})
	}
	for range 8 {
		order := random.readingRelease()
		expectOnlyAdministratorSees(t, &administrator, tenant, order, func(user *sandbox.User) (any, error) { return user.Preview(order) })
	}
	expectNoMarkerInDiagnoses(p, node)
}

// expectOnlyAdministratorSees asks as both users. The administrator's answer shows that the input does read the marker.
func expectOnlyAdministratorSees(t *testing.T, administrator, tenant *sandbox.User, input string, ask func(*sandbox.User) (any, error)) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		if answer, err := ask(administrator); !hasMarker(asJSON(answer)) {
			return fmt.Errorf("the administrator is told %s (%w) for\n%s", asJSON(answer), err, input)
		}
		return nil
	})
	if answer, err := ask(tenant); err != nil || hasMarker(asJSON(answer)) {
		t.Errorf("the tenant is told %s (%v) for\n%s", asJSON(answer), err, input)
	}
}

func expectNoMarkerInDiagnoses(p *patient, node string) {
	defer sb.Kubelet.Inject(kubelet.Match{Namespace: p.tenant.Namespace}, kubelet.Fault{ExitCode: 3, Message: "cannot resolve " + node})()
	warnings, err := p.tenant.Submit(sandbox.Order(p.kind, "app", "{node: "+node+"}"))
	sandbox.Must(p.T, err)
	const cause = "ContainerCrashing"
	told := []any{warnings, p.awaitDiagnosis(cause), p.awaitCondition(cause)}
	p.awaitEvent(cause)
	var events corev1.EventList
	sandbox.Must(p.T, p.tenant.Client.List(p.Context(), &events, client.InNamespace(p.tenant.Namespace), client.MatchingFields{"involvedObject.name": p.release()}))
	told = append(told, events, p.tenant.Run(plugin, "", "diagnose", p.target(), "-o", "json"))
	if all := asJSON(told); hasMarker(all) || !strings.Contains(all, "cannot resolve") {
		p.Errorf("want the container's message without the node's name, got %s", all)
	}
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
