package validate_test

import (
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/validate"
	"github.com/headroom-k8s/headroom/internal/values"
)

func TestInvalidObjects(t *testing.T) {
	const port, scratch = "ports: [{port: 80}]", "volumeMounts: [{name: scratch, mountPath: /s}]"
	const claims = "volumeClaimTemplates: [{metadata: {name: scratch}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
	long := strings.Repeat("a", 52)
	twoClasses := strings.Replace(ingress("/"), "name: web", "name: web, annotations: {kubernetes.io/ingress.class: other}", 1)
	twice := deployment("", "env: [{name: A, value: x}, {name: A, value: z}]")
	run(t, []scenario{
		{name: "defaults fill in the rest", order: docs{deployment("volumes: [{name: scratch}]", scratch+", livenessProbe: {httpGet: {port: http}}"), service("web", port), job("", "", "")}},
		{name: "a number for text", order: docs{deployment("", "env: [{name: PORT, value: 8443}]")}, want: `
never ObjectInvalid: Deployment web would be refused: spec.template.spec.containers[0].env[0].value (8443) must be text. | Write it as "8443".`},
		{name: "a wrong type hides no other fault", order: docs{deployment("", `ports: [{containerPort: "80"}], imagePullPolicy: always`)}, want: `
never ObjectInvalid: Deployment web would be refused: spec.template.spec.containers[0].ports[0].containerPort (80) must be a whole number, without quotes.
never ObjectInvalid: Deployment web would be refused: spec.template.spec.containers[0].imagePullPolicy (always) must be Always, IfNotPresent or Never.`},
		{name: "a whole number with a point", order: docs{`{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [{"port": 80.0}]}}`}},
		{name: "unknown field", order: docs{workload("Deployment", "web", "replcas: 3", "", "")}, want: `
unproved UnknownField: Deployment web has the unknown field spec.replcas, which is dropped, or refused by server-side apply. | Write replicas, if that is meant.`},
		{name: "mount without a volume", order: docs{deployment("", scratch)}, want: `
never ObjectInvalid: Deployment web would be refused: spec.template.spec.containers[0].volumeMounts[0].name (scratch) names no volume of the pod. | Add the volume, or remove the mount.`},
		{name: "a claim template is a volume", order: docs{workload("StatefulSet", "db", claims, "", scratch)}},
		{name: "selector misses", order: docs{strings.Replace(deployment("", ""), "app: web", "app: www", 1)}, want: `
never ObjectInvalid: Deployment web would be refused: spec.selector does not match the labels of spec.template, which lack app=www and have web.`},
		{name: "digit first", order: docs{service("7seas", port)}, version: "v1.35.2-eks", want: `
never ObjectInvalid: Service 7seas would be refused: metadata.name (7seas) must start with a letter.`},
		{name: "digit first, where that is allowed", order: docs{service("7seas", port)}, version: "v1.36.0"},
		{name: "room for a hash", order: docs{workload("StatefulSet", long, "", "", "")}},
		{name: "no room for a hash", order: docs{workload("StatefulSet", long+"bcd", "", "", "")}, want: `
never ObjectInvalid: StatefulSet ` + long + `bcd would have its pods refused: metadata.name (` + long + `bcd) has 55 characters, and may have 52, since each pod gets a label of the name and a hash. | Shorten the name by 3 characters.`},
		{name: "no room, and no pods", order: docs{workload("StatefulSet", long+"bcd", "replicas: 0", "", "")}},
		{name: "variable twice", order: docs{twice}, want: `
unproved GivenTwice: Deployment web has spec.template.spec.containers[0].env[1].name (A) twice, which server-side apply refuses.`},
		{name: "variable twice, patched by the client", order: docs{twice}, release: &validate.Release{Adopts: true, ClientSide: true}},
		{name: "node port of a plain Service", order: docs{service("web", "ports: [{port: 80, nodePort: 30080}]")}, want: `
never ObjectInvalid: Service web would be refused: spec.ports[0].nodePort may be set only with the type NodePort or LoadBalancer.`},
		{name: "node port dropped with the type", live: docs{service("web", "type: NodePort, ports: [{port: 80, nodePort: 30080}]")}, order: docs{service("web", "ports: [{port: 80, nodePort: 30080}]")}},
		{name: "a Secret's value is not quoted", order: docs{`{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: "pass word", b: "${VALUE}"}, stringData: {c: 1234}}`}, want: `
never ObjectInvalid: Secret s would be refused: data.a is not in base64.
never ObjectInvalid: Secret s would be refused: stringData.c must be text, so a number or a boolean needs quotes.`},
		{name: "encrypted", order: docs{`{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: "ENC[AES256_GCM]"}, sops: {version: "3"}}`}},
		{name: "a test hook is never applied", order: docs{job("annotations: {helm.sh/hook: test}", "", scratch)}},
		{name: "no worse than before", previous: docs{service("Web", port)}, order: docs{service("Web", "ports: [{port: 81}]")}, want: `
unproved ObjectInvalid: Service Web would be refused: metadata.name (Web) may have only lower-case letters, digits and dashes, with no dash at either end. | It was so before this change`},
		{name: "the live object may keep what is left out", live: docs{service("web", port)}, order: docs{service("web", "")}, want: `
unproved ObjectInvalid: Service web would be refused: spec.ports is required. | This is not certain: the live object has that field, and may keep it`},
		{name: "but not what is emptied", live: docs{deployment("", "")}, order: docs{strings.Replace(deployment("", ""), "image: app", `image: ""`, 1)}, want: `
never ObjectInvalid: Deployment web would be refused: spec.template.spec.containers[0].image is required.`},
		{name: "nor what is null", live: docs{deployment("", "")}, order: docs{strings.Replace(deployment("", ""), "image: app", "image: null", 1)}, want: `
never ObjectInvalid: Deployment web would be refused: spec.template.spec.containers[0].image is required.`},
		{name: "nor what the order set before", live: docs{service("web", port)}, previous: docs{service("web", port)}, order: docs{service("web", "type: ClusterIP")}, want: `
never ObjectInvalid: Service web would be refused: spec.ports is required.`},
		{name: "nor what another entry has", live: docs{deployment("", "")}, order: docs{strings.Replace(deployment("", ""), "containers: [", "containers: [{name: side}, ", 1)}, want: `
never ObjectInvalid: Deployment web would be refused: spec.template.spec.containers[0].image is required.`},
		{name: "nor what is in a list that is replaced whole", live: docs{deployment("tolerations: [{operator: Exists}]", "")}, order: docs{deployment("tolerations: [{effect: NoSchedule}]", "")}, want: `
never ObjectInvalid: Deployment web would be refused: spec.template.spec.tolerations[0].operator must be Exists where there is no key.`},
		{name: "the cluster IP is dropped with the type", live: docs{service("web", "clusterIP: None")}, order: docs{service("web", "type: ExternalName, externalName: a.b, clusterIP: None")}},
		{name: "an Ingress that exists may have two classes", live: docs{ingress("/")}, order: docs{twoClasses}},
		{name: "the cluster has taken it", live: docs{service("7seas", port)}, order: docs{service("7seas", port)}},
	})
}

func ingress(path string) string {
	return `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {ingressClassName: nginx,
		rules: [{http: {paths: [{path: "` + path + `", pathType: Prefix, backend: {service: {name: api, port: {number: 80}}}}]}}]}}`
}

func TestEachRuleNamesItsField(t *testing.T) {
	const pod, container = "spec.template.spec.", "spec.template.spec.containers[0]."
	const sleep = "lifecycle: {preStop: {sleep: {seconds: 60}}}"
	const shared = "volumeMounts: [{name: v, mountPath: /v, mountPropagation: Bidirectional}]"
	volume := func(source string) string { return deployment("volumes: [{name: v, "+source+"}]", "") }
	jobWith := func(spec string) string { return strings.Replace(job("", "", ""), "spec: {", "spec: {"+spec+", ", 1) }
	indexed := func(length int) string {
		return strings.Replace(jobWith("completionMode: Indexed, completions: 10"), "migrate", strings.Repeat("a", length), 1)
	}
	for document, want := range map[string]string{
		deployment("", sleep): container + "lifecycle.preStop.sleep.seconds",
		deployment("terminationGracePeriodSeconds: 60", sleep):                             "",
		deployment("volumes: [{name: v}]", shared):                                         container + "volumeMounts[0].mountPropagation",
		deployment("volumes: [{name: v}]", shared+", securityContext: {privileged: true}"): "",
		deployment("", "volumeDevices: [{name: v, devicePath: /v}]"):                       container + "volumeDevices[0].name",
		deployment("", "resources: {claims: [{name: gpu}]}"):                               container + "resources.claims[0].name",
		deployment("hostAliases: [{ip: db.local}]", ""):                                    pod + "hostAliases[0].ip",
		volume("nfs: {path: /data}"):                                                       pod + "volumes[0].nfs.server",
		volume("projected: {sources: [{secret: {}}]}"):                                     pod + "volumes[0].projected.sources[0].secret.name",
		indexed(61): "",
		indexed(62): "metadata.name",
		jobWith("selector: {matchLabels: {app: web}}"):          "spec.selector",
		jobWith("selector: {matchLabels: {controller-uid: u}}"): "",
		ingress("//api"): "spec.rules[0].http.paths[0].path",
		service("web", "type: ExternalName, externalName: a.b, clusterIP: None"):                                      "spec.clusterIP",
		strings.Replace(ingress("/"), "name: web", "name: web, annotations: {kubernetes.io/ingress.class: other}", 1): "spec.ingressClassName",
	} {
		var got []string
		for _, f := range validate.Check(t.Context(), validate.Order{Objects: inspect(t, docs{document}), View: emptyView, Cluster: fakeCluster{}}) {
			got = append(got, f.Path.String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\nis refused for %q, want %q", document, got, want)
		}
	}
}

func TestWhatATemplateOmits(t *testing.T) {
	object := parse(t, docs{`{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}`})[0]
	omitted := render.Omitted{
		Template: "templates/c.yaml", Kind: "ConfigMap", Name: "c", Repeated: []values.Path{values.Keys("data", "a")},
		Contents: render.ContentsOf(map[string]any{"kind": "ConfigMap", "data": map[string]any{"a": "1", "hunter 2": "x"}}),
	}
	got := said(validate.Check(t.Context(), validate.Order{
		Objects: []*validate.Object{validate.Inspect(object, omitted)}, View: emptyView, Cluster: fakeCluster{},
		Redact: strings.NewReplacer("hunter 2", "[hidden]").Replace,
	}))
	const want = `never GivenTwice: ConfigMap c would be refused: data.a is given twice. | ConfigMap c is made by templates/c.yaml | Give the key once.
never ObjectInvalid: ConfigMap c would be refused: data ([hidden]) is not a valid key: it may have only letters, digits, dashes, underscores and dots. | ConfigMap c is made by templates/c.yaml`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
