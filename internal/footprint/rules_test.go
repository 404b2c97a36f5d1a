package footprint

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

func ruleFor(name, group, kind, body string) string {
	return fmt.Sprintf("apiVersion: headroom.cozystack.io/v1alpha1\nkind: FootprintRule\nmetadata: {name: %s}\nspec: {group: %s, kind: %s, %s}\n---\n", name, group, kind, body)
}

func widgetRule(body string) string { return ruleFor("widget", "example.com", "Widget", body) }

func withRules(t *testing.T, yaml string) *Rules {
	t.Helper()
	rules, broken := NewRules(parse(t, yaml))
	if len(broken) > 0 {
		t.Fatal(broken)
	}
	return rules
}

func TestBrokenRulesAreRefused(t *testing.T) {
	const pod = "component: a, containers: [{name: a}]"
	for body, want := range map[string]string{
		"pods: [{" + pod + ", count: 'sepc.size'}]":                            "spec.pods[0].count: undeclared reference to 'sepc'",
		"pods: [{" + pod + ", count: '\"3\"'}]":                                "spec.pods[0].count: gives string, not a whole number",
		"pods: [{" + pod + ", count: item.size}]":                              "spec.pods[0].count: undeclared reference to 'item'",
		"pods: [{" + pod + ", replicas: '1'}]":                                 `unknown field "spec.pods[0].replicas"`,
		"pods: [{" + pod + ", claims: [{name: a, size: '1', nameFormat: a}]}]": "spec.pods[0].claims[0].nameFormat: needs {i} for the pod's ordinal",
		"pods: [{}]":                   "spec.pods[0].component: is required\nspec.pods[0].containers: pods need containers or a spec",
		"claims: [{name: a}]":          "spec.claims[0].size: a claim needs a size or a spec",
		"services: [{name: '${name'}]": "spec.services[0].name: ${ is not closed",
		"variables: [{name: a, expression: b}, {name: b, expression: '1'}]": "spec.variables[0].expression: undeclared reference to 'b'",
		"variables: [{name: spec, expression: '1'}]":                        `spec.variables[0].name: "spec" cannot name a variable`,
		"variables: [{name: a}]":                                            "spec.variables[0].expression: a variable needs either an expression or a lookup",
		"variables: [{name: a, lookup: {kind: Secret, name: b}}]":           "spec.variables[0].lookup.kind: a rule may not read Secrets",
	} {
		equal(t, fmt.Sprint(ValidateRule(parse(t, widgetRule(body))[0])), want)
	}
	equal(t, fmt.Sprint(ValidateRule(parse(t, ruleFor("a", "apps", "Deployment", ""))[0])),
		"spec.kind: Deployment is one of Kubernetes' own kinds, which need no rule")
}

func TestCustomRulesOverrideBuiltInOnes(t *testing.T) {
	postgres := func(name, count string) string {
		return ruleFor(name, "postgresql.cnpg.io", "Cluster", "pods: [{component: own, count: '"+count+"', containers: [{name: c}]}]")
	}
	rules, broken := NewRules(parse(t, postgres("c", "9")+postgres("b", "7")+postgres("a", "nothing")+widgetRule("")))
	equal(t, fmt.Sprint(broken),
		"map[a:spec.pods[0].count: undeclared reference to 'nothing' c:FootprintRule b already covers Cluster.postgresql.cnpg.io]")
	got := rules.Of(t.Context(), parse(t, workload("postgresql.cnpg.io/v1", "Cluster", "")+workload("example.com/v1", "Widget", "")), nil)
	equal(t, describe(got), "own × 7: c")
	equal(t, got.NotCounted, nil)
	equal(t, len(rules.Kinds()), len(new(Rules).Kinds())+1)
}

func TestFaultOfARuleNeverDenies(t *testing.T) {
	pods := func(fields string) string { return "pods: [{component: a, containers: [{name: a}], " + fields + "}]" }
	doubling := "variables: [{name: v0, expression: '[1]'}"
	for i := range 40 {
		doubling += fmt.Sprintf(", {name: v%d, expression: '[v%d, v%d]'}", i+1, i, i)
	}
	for body, want := range map[string]string{
		pods("count: spec.missing"): "no such key: missing",
		pods("count: '-2'"):         "count.replicas (-2) is negative",
		pods("when: spec.list"):     "spec.list is not true or false",
		pods("count: 'size(spec.list.map(a, spec.list.map(b, spec.list.map(c, 1))))'"): "it costs more than 1000000",
		doubling + "], " + pods("spec: v40"):                                           "a result has more than 100000 values",
		`claims: [{name: a, size: '"1GB"'}]`:                                           "spec.resources.requests.storage (1GB) is not a quantity",
		"objects: [{object: object}]":                                                  "rules make more than 32 objects of one",
	} {
		got := withRules(t, widgetRule(body)).Of(t.Context(), parse(t, workload("example.com/v1", "Widget", "list: ["+strings.Repeat("0,", 100)+"]")), nil)
		equal(t, describe(got), "failed: rule widget: "+want)
	}
}

func TestRuleStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	rules := withRules(t, widgetRule("services: [{name: a, count: 'size(spec.list.map(a, 1))'}]"))
	got := rules.Of(ctx, parse(t, workload("example.com/v1", "Widget", "list: ["+strings.Repeat("0,", 500)+"]")), nil)
	equal(t, describe(got), "failed: rule widget: operation interrupted: context canceled")
}

func TestOperatorPodsCanBeFoundAndTraced(t *testing.T) {
	set := of(t, workload("databases.spotahome.com/v1", "RedisFailover", "sentinel: {resources: {limits: {cpu: 1}}}")).PodSets[1]
	equal(t, set.ResourcePaths, map[string]values.Path{"sentinel": values.Keys("spec", "sentinel", "resources")})
	equal(t, set.CountPath.String(), "spec.sentinel.replicas")
	equal(t, set.Rollout, &Rollout{MaxSurge: 1})
	equal(t, set.Selector.MatchLabels, set.Template.Labels)
	equal(t, set.Template.Labels["app.kubernetes.io/component"], "sentinel")
}

func TestBootstrapPodsComeWithAnInstallOnly(t *testing.T) {
	whole := of(t, workload("opensearch.opster.io/v1", "OpenSearchCluster", ""))
	equal(t, len(whole.For(false).PodSets), 1)
	equal(t, len(whole.For(true).PodSets), 0)
}

func TestVirtualMachineTakesTypeAndRatioFromTheCluster(t *testing.T) {
	instanceType := parse(t, workload("instancetype.kubevirt.io/v1beta1", "VirtualMachineClusterInstancetype", "cpu: {guest: 2}, memory: {guest: 1Gi}"))[0]
	resolve := func(kind schema.GroupKind, namespace, name string) *manifest.Object {
		if kind == instanceType.GroupKind() && namespace == "" && name == "small" {
			return instanceType
		}
		return nil
	}
	machine := parse(t, workload("kubevirt.io/v1", "VirtualMachine", "instancetype: {name: small}"))
	for ratio, request := range map[string]string{"20": "100m", "": "200m", "0": "200m"} {
		equal(t, describe(new(Rules).Of(t.Context(), machine, WithCPURatio(resolve, ratio))), "vm × 1: compute cpu="+request+"/(2) memory=1300Mi/(1300Mi)")
	}
}

func TestDocumentedRuleWorks(t *testing.T) {
	page, err := os.ReadFile("../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```yaml\n")
	rule, _, _ := strings.Cut(rest, "```")
	got := withRules(t, rule).Of(t.Context(), parse(t, workload("example.com/v1", "Cache", "metrics: {enabled: true}, disk: 5Gi, resources: {limits: {cpu: 1}}")), nil)
	equal(t, describe(got), "cache × 3: cache cpu=0/1; exporter cpu=0/100m memory=0/64Mi; claim data-app-{i} 5Gi\nservices [ClusterIP:1]")
	for _, kind := range new(Rules).Kinds() {
		rule, _ := new(Rules).find(kind)
		if !strings.Contains(string(page), kind.Kind) || !strings.Contains(string(page), rule.spec.Source.Version) {
			t.Errorf("docs/rules.md lacks %s at %s", kind, rule.spec.Source.Version)
		}
	}
}

func TestMongoDBRefusesUnsafeSizes(t *testing.T) {
	for spec, want := range map[string]string{
		"replsets: [{size: 4}]":                                    "spec.replsets[0].size 4 [3 5]",
		"replsets: [{size: 3}, {size: 1}]":                         "spec.replsets[1].size 1 [3]",
		"replsets: [{size: 5, arbiter: {enabled: true, size: 1}}]": "spec.replsets[0].size 5 [4 6]",
		"replsets: [{size: 4, arbiter: {enabled: true, size: 1}}]": "",
		"replsets: [{size: 2}], unsafeFlags: {replsetSize: true}":  "",
		"replsets: [{size: 4}], pause: true":                       "",
	} {
		got := ""
		for _, invalid := range of(t, workload("psmdb.percona.com/v1", "PerconaServerMongoDB", spec)).Invalid {
			got += fmt.Sprint(invalid.Path, " ", invalid.Value, " ", invalid.Candidates)
		}
		equal(t, got, want)
	}
}

func TestRabbitMQHasAPortForEachListener(t *testing.T) {
	for spec, want := range map[string]int{
		"": 3,
		"rabbitmq: {additionalPlugins: [rabbitmq_mqtt, rabbitmq_web_mqtt]}":                    5,
		"tls: {secretName: a}, rabbitmq: {additionalPlugins: [rabbitmq_stream]}":               7,
		"tls: {secretName: a, disableNonTLSListeners: true}":                                   3,
		"override: {service: {spec: {ports: [{name: amqp, port: 5672}, {name: x, port: 1}]}}}": 4,
	} {
		equal(t, len(of(t, workload("rabbitmq.com/v1beta1", "RabbitmqCluster", spec)).Services[1].Spec.Ports), want)
	}
}
