package gitops

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

type files map[string]string

// checkout writes a repository and makes it the working directory. A content of "-> target" is a symlink.
func checkout(t *testing.T, contents files) {
	t.Helper()
	root := filepath.Join(t.TempDir(), "repository")
	contents[".git/description"] = ""
	for name, content := range contents {
		name = filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if target, isLink := strings.CutPrefix(content, "-> "); err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(content), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(root)
}

func build(t *testing.T, options Options, excluded ...string) (*Output, error) {
	t.Helper()
	repository, err := Open("cluster", "", excluded)
	if err != nil {
		return nil, err
	}
	options.Namespace = "default"
	return repository.Build(t.Context(), options)
}

func mustBuild(t *testing.T, options Options, excluded ...string) *Output {
	t.Helper()
	output, err := build(t, options, excluded...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func flux(name, path, more string) string {
	return fmt.Sprintf(`---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: %s
%s`, name, path, more)
}

func configMap(name, data string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata:\n  %s\n", name, data)
}

func wantObjects(t *testing.T, output *Output, want ...string) {
	t.Helper()
	var got []string
	for _, object := range output.Objects {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s/%s %s%s", object.Meta.Namespace, object.Meta.Name, object.Field("data"), object.Field("stringData"))))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func wantGaps(t *testing.T, output *Output, want ...string) {
	t.Helper()
	var got []string
	for _, gap := range output.Gaps {
		got = append(got, fmt.Sprintf("%s:%d: %s: %s", gap.File, gap.Line, gap.Name, gap.Cause))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
        - name: sidecar
          image: sidecar
        - name: web
          image: web
          resources:
            limits:
              cpu: 1
              memory: 1Gi
              ephemeral-storage: 1Gi
`

func TestFieldsAreLocatedWhereTheyWereLastSet(t *testing.T) {
	checkout(t, files{
		"base/kustomization.yaml": "resources: [web.yaml]\n",
		"base/web.yaml":           configMap("web", "a: b") + "---\n" + deployment,
		"big/kustomization.yaml": `kind: Component
patches:
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/1/resources/limits/cpu
        value: 4
`,
		"overlay/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\nreplicas:\n  - name: web\n    count: 3\n",
		"cluster/apps.yaml": flux("apps", "./overlay", `  targetNamespace: shop
  components: [../big, ../absent]
  ignoreMissingComponents: true
  patches:
    - patch: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          template:
            spec:
              containers:
                - name: web
                  resources:
                    limits:
                      memory: 8Gi
`),
	})
	output := mustBuild(t, Options{})
	wantObjects(t, output, `shop/prod-web {"a":"b"}`, "shop/prod-web")
	// A strategic merge moves the patched container to the front.
	const limits = "spec.template.spec.containers[0].resources.limits."
	for field, want := range map[string]string{
		limits + "memory":                        "cluster/apps.yaml:23",
		limits + "ephemeral-storage":             "base/web.yaml:26",
		limits + "cpu":                           "big/kustomization.yaml:7",
		"spec.replicas":                          "overlay/kustomization.yaml:5",
		"spec.template.spec.containers[1].image": "base/web.yaml:19",
		"spec.paused":                            "base/web.yaml:13",
		"":                                       "base/web.yaml:9",
	} {
		if file, line := output.Objects[1].Origin.Locate(values.ParsePath(field)); fmt.Sprintf("%s:%d", file, line) != want {
			t.Errorf("%s is at %s:%d, want %s", field, file, line, want)
		}
	}
}

func TestVariables(t *testing.T) {
	const uses = `v: "${INLINE} ${REPO} ${LIVE} ${FLAG} ${SEALED} ${UNSET} ${OTHER:=default} $${LITERAL}"`
	checkout(t, files{
		"cluster/all.yaml": flux("known", "./app", `  targetNamespace: known
  postBuild:
    substitute: {INLINE: inline, FLAG: overridden}
    substituteFrom: [{kind: ConfigMap, name: repo}, {kind: ConfigMap, name: live}, {kind: Secret, name: sealed}]
`) + flux("unread", "./app", "  targetNamespace: unread\n  postBuild: {substituteFrom: [{kind: Secret, name: absent}]}\n") +
			flux("none", "./app", "  targetNamespace: none\n  namePrefix:\n") + flux("settings", "./settings", "  targetNamespace: flux-system\n"),
		"app/uses.yaml":        configMap("uses", uses),
		"settings/repo.yaml":   configMap("repo", "{REPO: repo, INLINE: overridden}"),
		"settings/sealed.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: sealed}\ndata:\n  SEALED: ENC[AES256_GCM,data:x]\nsops: {version: 3.9.0}\n",
	})
	live, _ := manifest.Parse("", []byte(configMap("live", "LIVE: live")))
	saved, err := cluster.NewSnapshot([]*manifest.Object{live[0].InNamespace("flux-system")})
	if err != nil {
		t.Fatal(err)
	}
	wantObjects(t, mustBuild(t, Options{Cluster: saved, Variables: map[string]string{"FLAG": "flag"}}),
		`none/uses {"v":"${INLINE} ${REPO} ${LIVE} ${FLAG} ${SEALED} ${UNSET} ${OTHER:=default} $${LITERAL}"}`,
		`flux-system/repo {"INLINE":"overridden","REPO":"repo"}`,
		`flux-system/sealed {"SEALED":"ENC[AES256_GCM,data:x]"}`,
		`known/uses {"v":"inline repo live flag ${SEALED} ${UNSET} default ${LITERAL}"}`,
		`unread/uses {"v":"${INLINE} ${REPO} ${LIVE} flag ${SEALED} ${UNSET} ${OTHER} ${LITERAL}"}`,
	)
}

func TestTheStartIsBuiltWithTheKustomizationThatAppliesIt(t *testing.T) {
	checkout(t, files{
		"cluster/sync.yaml": flux("flux-system", "./cluster", "  postBuild: {substitute: {ENV: production}}\n"),
		"cluster/apps.yaml": flux("apps", "./apps/${ENV}", ""), "apps/production/a.yaml": configMap("a", "a: b"),
	})
	output := mustBuild(t, Options{})
	wantObjects(t, output, `default/a {"a":"b"}`)
	wantGaps(t, output)
}

func TestSkippedFiles(t *testing.T) {
	checkout(t, files{
		".sourceignore": "/*\n!/cluster/\n", "cluster/.sourceignore": "\uFEFFdraft-*\r\n", "cluster/draft-a.yaml": "kind: [",
		"cluster/a.yaml": "\uFEFF" + strings.ReplaceAll(configMap("a", "a: b"), "\n", "\r\n"), "cluster/values.yaml": "replicas: 2\n",
		"cluster/chart/Chart.yaml": "name: a\n", "cluster/chart/templates/a.yaml": "kind: {{ .Kind }",
		"cluster/app/kustomization.yaml": "resources: [old.yaml]\n", "cluster/app/old.yaml": "kind: [", "cluster/tests/a.yaml": "kind: [",
	})
	output := mustBuild(t, Options{}, "old.yaml", "tests/**")
	wantObjects(t, output, `default/a {"a":"b"}`)
	if diff := cmp.Diff([]string{"cluster/chart", "cluster/values.yaml"}, output.Strays); diff != "" {
		t.Error(diff)
	}
}

func TestGeneratedArtifacts(t *testing.T) {
	checkout(t, files{
		"cluster/apps.yaml": strings.Replace(flux("apps", "./prod", ""), "GitRepository, name: flux-system", "ExternalArtifact, name: apps", 1) + `---
apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {name: all, namespace: flux-system}
spec:
  sources: [{alias: git, kind: GitRepository, name: flux-system}]
  artifacts:
    - name: apps
      copy:
        - {from: "@git/shared/base", to: "@artifact/"}
        - {from: "@git/apps/production/**", to: "@artifact/prod/"}
`,
		"apps/production/kustomization.yaml": "resources: [../base/a.yaml]\n", "shared/base/a.yaml": configMap("a", "a: b"),
	})
	output := mustBuild(t, Options{})
	wantObjects(t, output, `default/a {"a":"b"}`)
	if file, line := output.Objects[0].Origin.Locate(values.Keys("data", "a")); file != "shared/base/a.yaml" || line != 7 {
		t.Errorf("located at %s:%d", file, line)
	}
}

func TestWhatCannotBeBuiltIsAGap(t *testing.T) {
	source := "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: %s, namespace: flux-system}, spec: {url: %q}}\n"
	from := func(name, source string) string {
		return strings.Replace(flux(name, "./app", "  targetNamespace: "+name+"\n"), "name: flux-system}", "name: "+source+"}", 1)
	}
	checkout(t, files{
		"cluster/a.yaml": from("same", "same") + from("other", "other") + flux("paused", "./app", "  suspend: true\n") + flux("unknown", "./${ENV}", ""),
		"cluster/sources.yaml": fmt.Sprintf(source, "flux-system", "ssh://git@example.invalid/a.git") +
			fmt.Sprintf(source, "same", "https://example.invalid/a") + fmt.Sprintf(source, "other", "https://example.invalid/b"),
		"app/a.yaml": configMap("a", "a: b"),
	})
	output := mustBuild(t, Options{})
	wantObjects(t, output, `same/a {"a":"b"}`)
	wantGaps(t, output,
		"cluster/a.yaml:14: other: GitRepository other is not this repository", "cluster/a.yaml:24: paused: is suspended",
		"cluster/a.yaml:31: unknown: its path ./${ENV} has an unknown variable")
}

func TestAwaitedFollowsDependsOn(t *testing.T) {
	checkout(t, files{
		"cluster/a.yaml": flux("apps", "./apps", "  dependsOn: [{name: configs}]\n") + flux("configs", "./configs", "  dependsOn: [{name: operators}]\n") +
			flux("operators", "./operators", ""),
		"apps/a.yaml": configMap("app", "a: b"), "configs/a.yaml": configMap("config", "a: b"),
		"operators/a.yaml": "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: csi}}",
	})
	output := mustBuild(t, Options{})
	if got := fmt.Sprint(output.Awaited(output.Objects[0]), output.Awaited(output.Objects[2])); got != "[] [default/csi]" {
		t.Error(got)
	}
}

func TestRemoteFilesAreDownloadedOnlyWhenAsked(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, configMap(strings.Trim(r.URL.Path, "/"), "a: remote"))
	}))
	defer server.Close()
	checkout(t, files{
		"cluster/a.yaml":             flux("base", "./base", "") + flux("patched", "./patched", ""),
		"base/kustomization.yaml":    "resources:\n  - a.yaml\n  - " + server.URL + "/remote\n",
		"base/a.yaml":                configMap("a", "a: local"),
		"patched/kustomization.yaml": "resources: [b.yaml]\ntransformers: [patch.yaml]\n",
		"patched/patch.yaml":         "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: '" + server.URL + "/b'}",
		"patched/b.yaml":             configMap("b", "a: local"),
	})
	output := mustBuild(t, Options{})
	wantObjects(t, output, `default/a {"a":"local"}`)
	wantGaps(t, output,
		"base/kustomization.yaml:3: base: "+server.URL+"/remote is remote, and is downloaded only with --fetch",
		"cluster/a.yaml:14: patched: "+server.URL+"/b is remote, and is downloaded only with --fetch")
	if requests.Load() != 0 {
		t.Error("a request was sent")
	}
	output = mustBuild(t, Options{Fetch: true})
	wantObjects(t, output, `default/a {"a":"local"}`, `default/remote {"a":"remote"}`, `default/b {"a":"remote"}`)
	wantGaps(t, output)
}

func TestRemoteBaseIsClonedOnlyWhenAsked(t *testing.T) {
	git, err := exec.LookPath("git")
	if err != nil {
		t.Skip("git is not installed")
	}
	served := t.TempDir()
	server := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + served, "GIT_HTTP_EXPORT_ALL=1"}})
	defer server.Close()
	checkout(t, files{"base/kustomization.yaml": "resources: [a.yaml]\n", "base/a.yaml": configMap("a", "a: remote")})
	for _, args := range []string{"init -q", "add .", "-c user.name=a -c user.email=a@example.invalid commit -qm a", "clone -q --bare . " + served + "/org/base.git"} {
		if output, err := exec.Command(git, strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %s", args, output)
		}
	}
	checkout(t, files{"cluster/kustomization.yaml": "namespace: shop\nresources:\n- " + server.URL + "/org/base.git//base\n"})
	wantObjects(t, mustBuild(t, Options{}))
	wantObjects(t, mustBuild(t, Options{Fetch: true}), `shop/a {"a":"remote"}`)
	server.Close()
	if gaps := mustBuild(t, Options{Fetch: true}).Gaps; len(gaps) != 1 || gaps[0].Line != 3 || !strings.Contains(gaps[0].Cause, "the build failed with it") {
		t.Errorf("without the server: %+v", gaps)
	}
}

func TestPrunedAreTheReleasesThatLeftTheRepository(t *testing.T) {
	const stored = "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: default, " +
		"labels: {kustomize.toolkit.fluxcd.io/name: %s, kustomize.toolkit.fluxcd.io/namespace: flux-system}}}\n"
	checkout(t, files{"cluster/a.yaml": flux("pruning", "./a", "  prune: true\n") + flux("keeping", "./a", ""), "a/a.yaml": object("helm", "HelmRelease", "stays", "{}")})
	releases, _ := manifest.Parse("", fmt.Appendf(nil, strings.Repeat(stored, 4), "stays", "pruning", "left", "pruning", "kept", "keeping", "foreign", "other"))
	saved, err := cluster.NewSnapshot(releases)
	if err != nil {
		t.Fatal(err)
	}
	if pruned := mustBuild(t, Options{}).Pruned(t.Context(), saved); len(pruned) != 1 || pruned[0].Meta.Name != "left" || pruned[0].Meta.DeletionTimestamp == nil {
		t.Errorf("pruned %v", pruned)
	}
}

func TestBadInputIsNamedWithItsLine(t *testing.T) {
	const top = "cluster/kustomization.yaml"
	outside := configMap("outside", "a: b")
	for want, contents := range map[string]files{
		top + ":2: gone.yaml does not exist":                                      {top: "resources:\n- gone.yaml\n"},
		top + ":2: ../../a.yaml leads out of the repository":                      {top: "resources:\n- ../../a.yaml\n", "../a.yaml": outside},
		top + ":2: link.yaml leads out of the repository":                         {top: "resources:\n- link.yaml\n", "cluster/link.yaml": "-> ../../a.yaml", "../a.yaml": outside},
		top + ":3: link leads out of the repository":                              {top: "secretGenerator:\n- name: a\n  files: [key=link]\n", "cluster/link": "-> ../../a", "../a": "x"},
		top + ":1: file://../../other leads out of the repository":                {top: "resources: ['file://../../other']\n"},
		"cluster/link.yaml: the symlink leads out of the repository":              {"cluster/link.yaml": "-> ../../a.yaml", "../a.yaml": outside},
		"cluster: the directory leads out of the repository":                      {"cluster": "-> ../other", "../other/a.yaml": outside},
		"cluster/a.yaml:7: ../other leads out of the repository":                  {"cluster/a.yaml": flux("a", "../other", ""), "../other/a.yaml": outside},
		"cluster/a.yaml:7: ./gone does not exist in the repository":               {"cluster/a.yaml": flux("a", "./gone", "")},
		top + ":1: a.yaml is left out of Flux's artifact by .sourceignore":        {top: "resources: [a.yaml]\n", "cluster/a.yaml": outside, ".sourceignore": "a.yaml"},
		top + ":1: Run is a kustomize plugin":                                     {top: "generators: [run.yaml]\n", "cluster/run.yaml": "{apiVersion: a/v1, kind: Run, metadata: {name: a}}"},
		top + ":1: helmCharts would run Helm as a plugin":                         {top: "helmCharts: [{name: a}]\n"},
		top + `:2: invalid kustomization: unknown field "resourcse"`:              {top: "namespace: a\nresourcse: []\n"},
		"cluster/a.yaml:4: invalid YAML: a tab is used for indentation":           {"cluster/a.yaml": "apiVersion: v1\nkind: Pod\nmetadata:\n\tname: p\n"},
		"cluster/a.yaml:1: Pod has no metadata.name":                              {"cluster/a.yaml": "apiVersion: v1\nkind: Pod\n"},
		"cluster/a.yaml:8: these Kustomizations wait for each other":              {"cluster/a.yaml": flux("a", "./a", "  dependsOn: [{name: b}]\n") + flux("b", "./b", "  dependsOn: [{name: a}]\n")},
		"cluster/a.yaml:8: Kustomization/a: spec.suspend: \"soon\" is not a va":   {"cluster/a.yaml": flux("a", "./a", "  suspend: soon\n")},
		top + ":3: kustomize: merging resources from 'b.yaml': may not add":       {top: "resources:\n- a.yaml\n- b.yaml\n", "cluster/a.yaml": outside, "cluster/b.yaml": outside},
		"cluster/a.yaml:3: kustomize.toolkit.fluxcd.io has no kind Kustomisation": {"cluster/a.yaml": strings.Replace(flux("a", "./a", ""), "Kustomiz", "Kustomis", 1)},
		`cluster/a.yaml:8: "Shop" is not the name of a namespace`:                 {"cluster/a.yaml": flux("a", "./a", "  targetNamespace: Shop\n")},
		"base/p.yaml:1: kustomize: no resource matches": {
			top: "resources: [../base]\n", "base/kustomization.yaml": "resources: [a.yaml]\npatches: [{path: p.yaml}]\n", "base/a.yaml": outside, "base/p.yaml": deployment,
		},
	} {
		t.Run(want, func(t *testing.T) {
			checkout(t, contents)
			if _, err := build(t, Options{}); err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
