package validate_test

import (
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/validate"
)

func TestWhatMayNotChange(t *testing.T) {
	web, renamed := deployment("", ""), strings.ReplaceAll(deployment("", ""), "app: web", "app: www")
	database := func(size, more string) string {
		return workload("StatefulSet", "db", "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "+size+"}}, "+more+"}}]", "", "")
	}
	settings := func(value string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, immutable: true, data: {a: ` + value + `}}`
	}
	pod := func(container string) string {
		return `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: app, ` + container + `}]}}`
	}
	claim := func(more string) string {
		return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, ` + more + `}}`
	}
	const selector = "ChangeForbidden: Deployment web would be refused: spec.selector.matchLabels.app (www) may not change from web. | "
	const anew = "Undo the change, or delete Deployment web so that it is made anew."
	const hook, defaults = "annotations: {helm.sh/hook: pre-upgrade}", "imagePullPolicy: Always, terminationMessagePath: /dev/termination-log"
	run(t, []scenario{
		{name: "selector", live: docs{web}, order: docs{renamed}, want: "never " + selector + anew},
		{name: "Flux makes it anew", live: docs{web}, order: docs{strings.Replace(renamed, "name: web", "name: web, annotations: {kustomize.toolkit.fluxcd.io/force: enabled}", 1)}},
		{name: "force", live: docs{web}, order: docs{renamed}, release: &validate.Release{Adopts: true, Replaces: "spec.upgrade.force"},
			want: "unproved " + selector + "This is not certain: Flux may replace it, under spec.upgrade.force | " + anew},
		{name: "a hook may delete it", live: docs{web}, order: docs{renamed, job(hook, "serviceAccountName: upgrader", "")},
			want: "unproved " + selector + "This is not certain: hook Job migrate runs first, and may replace it | " + anew},
		{name: "a hook without rights", live: docs{web}, order: docs{renamed, job(hook, "", "")}, want: "never " + selector + anew},
		{name: "the live object is not read", live: docs{web}, previous: docs{web}, order: docs{renamed}, unread: true,
			want: "unproved " + selector + "This is not certain: Deployment web was not read, so it is taken to be what the present spec makes | " + anew},
		{name: "back to what is live", live: docs{web}, previous: docs{renamed}, order: docs{web}},
		{name: "claim template as stored", live: docs{database("1Gi", "volumeMode: Filesystem")}, order: docs{database("1024Mi", "")}},
		{name: "claim template grows", live: docs{database("1Gi", "")}, order: docs{database("2Gi", "")}, want: `
never ClaimCannotChange: StatefulSet db would be refused: spec.volumeClaimTemplates[0].spec.resources.requests.storage (2Gi) may not change from 1Gi. | Expand the claims themselves, then delete StatefulSet db with --cascade=orphan, which keeps its pods and claims, so that it is made anew.`},
		{name: "job as stored", live: docs{job("", "dnsPolicy: ClusterFirst, securityContext: {}", defaults+", args: [redacted-0123456789ab]")}, order: docs{job("", "", "args: [up]")}},
		{name: "job's live values are not quoted", live: docs{job("", "", "env: [{name: KEY, value: hunter2}]")}, order: docs{job("", "", "env: [{name: KEY, value: new}]")}, want: `
never ChangeForbidden: Job migrate would be refused: spec.template.spec.containers[0].env[0].value (new) may not change. | Undo the change, or delete Job migrate so that it is made anew, or make it a hook.`},
		{name: "job loses a field", live: docs{job("", "securityContext: {runAsUser: 5}", "")}, order: docs{job("", "", "")}, want: `
never ChangeForbidden: Job migrate would be refused: spec.template.spec.securityContext may not change. | Undo the change, or delete Job migrate so that it is made anew, or make it a hook.`},
		{name: "job's generated labels", live: docs{strings.Replace(job("", "", ""), "template: {", "template: {metadata: {labels: {job-name: migrate, controller-uid: u}}, ", 1)}, order: docs{job("", "", "")}},
		{name: "pod's arguments", live: docs{pod("image: a, args: [a, b]")}, order: docs{pod(`image: a, args: [a, ""]`)}, want: `
never ChangeForbidden: Pod p would be refused: spec.containers[0].args[1] may not change. | Undo the change, or delete Pod p so that it is made anew.`},
		{name: "pod's image", live: docs{pod("image: a, args: [a], resources: {limits: {cpu: 1}}")}, order: docs{pod("image: b, args: [a]")}},
		{name: "claim's volume", live: docs{claim("volumeName: a")}, order: docs{claim("volumeName: b")}, want: `
never ClaimCannotChange: PersistentVolumeClaim data would be refused: spec.volumeName (b) may not change from a. | Undo the change, or copy the data to a new claim.`},
		{name: "a pending claim names its volume", live: docs{claim("")}, order: docs{claim("volumeName: b")}},
		{name: "an install adopts a Service", install: true, live: docs{service("web", "clusterIP: 10.0.0.7, ipFamilies: [IPv4], ports: [{port: 80}]")},
			order: docs{service("web", "ipFamilies: [IPv6], ports: [{port: 80}]")}, want: `
never ChangeForbidden: Service web would be refused: spec.ipFamilies[0] (IPv6) may not change from IPv4. | Undo the change, or delete Service web so that it is made anew.`},
		{name: "a hook is made anew", live: docs{job(hook, "", "args: [a]")}, order: docs{job(hook, "", "args: [b]")}},
		{name: "empty cluster IP", live: docs{service("web", "clusterIP: 10.0.0.7, ports: [{port: 80}]")}, order: docs{service("web", `clusterIP: "", ports: [{port: 80}]`)}},
		{name: "becomes headless", live: docs{service("web", "clusterIP: 10.0.0.7, ports: [{port: 80}]")}, order: docs{service("web", "clusterIP: None")}, want: `
never ChangeForbidden: Service web would be refused: spec.clusterIP (None) may not change from 10.0.0.7. | Undo the change, or delete Service web so that it is made anew.`},
		{name: "immutable ConfigMap as it is", live: docs{settings("x")}, order: docs{settings("x")}},
		{name: "immutable ConfigMap", live: docs{settings("x")}, order: docs{settings("z")}, want: `
never ChangeForbidden: ConfigMap settings would be refused: data.a may not change, since the ConfigMap is immutable. | Undo the change, or give the ConfigMap a new name, or delete ConfigMap settings so that it is made anew.`},
	})
}
