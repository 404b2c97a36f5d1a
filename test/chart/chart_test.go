package chart

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func serverPod(t *testing.T, all documents) corev1.PodSpec {
	t.Helper()
	return get[appsv1.Deployment](t, all, "Deployment/headroom").Spec.Template.Spec
}

func TestOptionalFlagsAreRenderedOnlyWhenSet(t *testing.T) {
	always := []string{"--mode=enforce", "--controller=true", "--rewrite-ready=true", "--leader-election-namespace=ops"}
	for values, optional := range map[string][]string{
		"":                                            nil,
		"server: {hold: null}":                        nil,
		"server: {hold: 0, maxNesting: 0}":            {"--hold=0", "--max-nesting=0"},
		"server: {maxInFlight: 2000000}":              {"--max-in-flight=2000000"},
		"server: {lookupKinds: []}":                   {"--lookup-kinds="},
		"server: {fluxUsers: [a, 'system:b:*']}":      {"--flux-users=a,system:b:*"},
		"server: {fluxDefaultServiceAccount: tenant}": {"--flux-default-service-account=tenant"},
		"server: {deadline: 1500ms, logLevel: debug, renderWorkers: 3, renderMemory: 1Gi, shutdownDelay: 0s}": {
			"--deadline=1500ms", "--log-level=debug", "--render-memory=1Gi", "--render-workers=3", "--shutdown-delay=0s"},
		"server: {judgeAPICreates: false, apiUsers: [a]}": {"--api-users=a", "--judge-api-creates=false"},
		"webhooks: {helmReleases: {namespaceSelector: {matchLabels: {team: a}}}}": {`--helmrelease-namespaces={"matchExpressions":` +
			`[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","ops"]}],"matchLabels":{"team":"a"}}`},
		"controller: {stuckAfter: 1h30m}": {"--stuck-after=1h30m"},
	} {
		t.Run(values, func(t *testing.T) {
			equal(t, slices.Concat(always, optional), serverPod(t, render(t, values)).Containers[0].Args)
		})
	}
}

func TestMistakesAreRefused(t *testing.T) {
	for values, want := range map[string]string{
		"mode: deny":                     "at '/mode': value must be one of 'enforce', 'warn', 'audit'",
		"replica: 3":                     "additional properties 'replica' not allowed",
		"server: {hold: 5}":              "at '/server/hold': maximum: got 5, want 0",
		"server: {deadline: soon}":       "at '/server/deadline': 'soon' does not match pattern",
		"server: {renderMemory: 512MB}":  "at '/server/renderMemory': '512MB' does not match pattern",
		"webhooks: {timeoutSeconds: 31}": "at '/webhooks/timeoutSeconds': maximum: got 31, want 30",
		"tls: {secretName: mine}":        "tls.caBundle is needed with tls.secretName",
		"tls: {caBundle: LS0tLS1CRUdJ}":  "at '/tls/caBundle': 'LS0tLS1CRUdJ' does not match pattern",
	} {
		if _, err := tryRender(t, "ops", values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", values, err, want)
		}
	}
}

func TestWebhookEntries(t *testing.T) {
	all := render(t, "webhooks: {excludedNamespaces: [lab]}")
	var got []string
	describe := func(client admissionv1.WebhookClientConfig, policy *admissionv1.FailurePolicyType, effects *admissionv1.SideEffectClass, selector *metav1.LabelSelector) {
		got = append(got, fmt.Sprint(*client.Service.Path, " ", *policy, " ", *effects, " ", metav1.FormatLabelSelector(selector)))
	}
	for _, hook := range get[admissionv1.ValidatingWebhookConfiguration](t, all, "ValidatingWebhookConfiguration/headroom").Webhooks {
		describe(hook.ClientConfig, hook.FailurePolicy, hook.SideEffects, hook.NamespaceSelector)
	}
	for _, hook := range get[admissionv1.MutatingWebhookConfiguration](t, all, "MutatingWebhookConfiguration/headroom").Webhooks {
		describe(hook.ClientConfig, hook.FailurePolicy, hook.SideEffects, hook.NamespaceSelector)
	}
	equal(t, []string{
		"/validate-application Ignore NoneOnDryRun kubernetes.io/metadata.name notin (kube-system,lab,ops)",
		"/validate-helmrelease Ignore NoneOnDryRun headroom.cozystack.io/helmreleases=enabled,kubernetes.io/metadata.name notin (kube-system,lab,ops)",
		"/validate-config Ignore None <none>",
		"/mutate-review Fail None <none>",
	}, got)
}

func TestOwnSelectorReplacesTheLabelAndKeepsTheExclusions(t *testing.T) {
	all := render(t, "webhooks: {applications: {enabled: false}, helmReleases: {namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}}}")
	hook := get[admissionv1.ValidatingWebhookConfiguration](t, all, "ValidatingWebhookConfiguration/headroom").Webhooks[0]
	equal(t, "kubernetes.io/metadata.name notin (kube-system,ops),team", metav1.FormatLabelSelector(hook.NamespaceSelector))
}

func TestOwnSecretNeedsNoCertManager(t *testing.T) {
	const authority = "-----BEGIN CERTIFICATE-----"
	all := render(t, "tls: {secretName: mine, caBundle: '"+authority+"'}")
	for key, text := range all {
		if strings.Contains(text, "cert-manager.io/") {
			t.Errorf("%s mentions cert-manager", key)
		}
	}
	equal(t, "mine", serverPod(t, all).Volumes[0].Secret.SecretName)
	for _, hook := range get[admissionv1.ValidatingWebhookConfiguration](t, all, "ValidatingWebhookConfiguration/headroom").Webhooks {
		equal(t, authority, string(hook.ClientConfig.CABundle))
	}
}

func TestOwnIssuerReplacesThePrivateAuthority(t *testing.T) {
	all := render(t, "tls: {issuerRef: {kind: ClusterIssuer, name: corp}}")
	equal(t, "", all["Certificate/headroom-ca"]+all["Issuer/headroom-ca"]+all["Issuer/headroom-self-signed"])
	certificate := parse[struct {
		Spec struct{ IssuerRef map[string]string }
	}](t, all["Certificate/headroom"])
	equal(t, map[string]string{"kind": "ClusterIssuer", "name": "corp"}, certificate.Spec.IssuerRef)
}

func TestPodsAreRestricted(t *testing.T) {
	digest := "sha256:" + strings.Repeat("0", 64)
	all := render(t, "{image: {repository: mine/headroom, digest: '"+digest+"', pullSecrets: [pull]}, tolerations: [{operator: Exists}]}")
	for _, pod := range []corev1.PodSpec{serverPod(t, all), get[corev1.Pod](t, all, "Pod/headroom-test").Spec} {
		container := pod.Containers[0]
		equal(t, "mine/headroom@"+digest, container.Image)
		equal(t, []corev1.LocalObjectReference{{Name: "pull"}}, pod.ImagePullSecrets)
		equal(t, true, *pod.SecurityContext.RunAsNonRoot)
		equal(t, corev1.SeccompProfileTypeRuntimeDefault, pod.SecurityContext.SeccompProfile.Type)
		equal(t, &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		}, container.SecurityContext)
	}
}

func TestRolesHaveNoWildcardAndOneSecret(t *testing.T) {
	all := render(t, "")
	for key := range all {
		if !strings.HasPrefix(key, "ClusterRole/") && !strings.HasPrefix(key, "Role/") {
			continue
		}
		for _, rule := range get[rbacv1.ClusterRole](t, all, key).Rules {
			if slices.Contains(slices.Concat(rule.APIGroups, rule.Resources, rule.Verbs), "*") {
				t.Errorf("%s has a wildcard: %v", key, rule)
			}
			if slices.Contains(rule.Resources, "secrets") {
				equal(t, []string{"cozystack-values"}, rule.ResourceNames)
			}
		}
	}
}

func TestUninstallKeepsOnlyWhatUsersWrote(t *testing.T) {
	all := render(t, "")
	var kept []string
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if object := parse[metav1.PartialObjectMetadata](t, all[key]); object.Annotations["helm.sh/resource-policy"] == "keep" {
			kept = append(kept, object.Name)
		}
	}
	equal(t, []string{"footprintrules.headroom.cozystack.io", "headroompolicies.headroom.cozystack.io"}, kept)
}

func TestKustomizeManifestsMatchTheChart(t *testing.T) {
	chart, err := tryRender(t, "cozy-headroom", "crds: {enabled: false}")
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile("../../config/default/manifests.yaml")
	if err != nil {
		t.Fatal(err)
	}
	config := documents{}
	config.add(t, string(text))
	if diff := cmp.Diff(withoutHelm(t, chart), withoutHelm(t, config)); diff != "" {
		t.Errorf("config/ is stale; run `make generate` (-chart +config)\n%s", diff)
	}
}

func withoutHelm(t *testing.T, all documents) map[string]any {
	objects := map[string]any{}
	for key, text := range all {
		if strings.Contains(text, "helm.sh/hook") {
			continue
		}
		object := parse[map[string]any](t, text)
		labels := object["metadata"].(map[string]any)["labels"].(map[string]any)
		delete(labels, "app.kubernetes.io/managed-by")
		delete(labels, "app.kubernetes.io/instance")
		objects[key] = object
	}
	return objects
}
