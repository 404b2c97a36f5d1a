package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	world "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

// runOnSnapshot runs the plugin with a snapshot on standard input.
func runOnSnapshot(t *testing.T, snapshot []byte, args ...string) (output string, status int) {
	t.Helper()
	var out bytes.Buffer
	status = Run(t.Context(), args, genericiooptions.IOStreams{In: bytes.NewReader(snapshot), Out: &out, ErrOut: &out})
	return out.String(), status
}

func diagnoseShop(t *testing.T, args ...string) (string, int) {
	t.Helper()
	var snapshot []byte
	for _, object := range world.Parse(t,
		world.Release("postgres-db", "labels: {apps.cozystack.io/application.kind: Postgres, apps.cozystack.io/application.name: db}", "", world.Installing),
		world.Object("Pod/db-0", world.MadeBy("postgres-db"), `spec: {containers: [{name: db, image: "pg:1"}]}, status: {containerStatuses: [{name: db, state: {waiting: {reason: ErrImagePull, message: "not\e[2J found"}}}]}`),
		world.Object("Service/db", world.MadeBy("postgres-db"), ""), world.Release("web", "namespace: shop", "", world.Installed),
		world.Object("Service/stray", "namespace: empty", ""),
	) {
		snapshot = append(append(snapshot, object.JSON...), '\n')
	}
	return runOnSnapshot(t, snapshot, append([]string{"diagnose", "--cluster", "-", "--now", "2026-01-10T10:28:00Z", "-n", "tenant-a"}, args...)...)
}

func TestDiagnosePrintsTheTreeTheCauseAndTheActions(t *testing.T) {
	const want = `Postgres/db in tenant-a: Unavailable, stuck for 28m
Attempt 1 to install times out at 2026-01-10T10:35:00Z (after 10m0s); Flux will not retry by itself.

Postgres/db  Unavailable
└─ HelmRelease/postgres-db  Unavailable  Progressing
   ├─ Pod/db-0  Unavailable  ImagePullBackOff  ← ImagePullFailed
   └─ Service/db  Ready

Cause: ImagePullFailed (PullFailed, high confidence)
  Container db in pod db-0 cannot pull image pg:1: not [2J found.
  Check the image's name and tag, and the pod's pull secrets.

Evidence:
  Pod/db-0, container db: ErrImagePull: not [2J found

Effects:
  HelmRelease postgres-db is not ready: Progressing.

Actions:
  Check the image's name and tag, and the pod's pull secrets
    kubectl edit postgres.apps.cozystack.io/db -n tenant-a
  Watch it recover
    kubectl headroom diagnose postgres/db --watch -n tenant-a
  Read about ImagePullFailed
    kubectl headroom explain ImagePullFailed

Timeline:
  2026-01-10T10:00:00Z  HelmRelease/postgres-db: Created
  2026-01-10T10:00:00Z  Pod/db-0: Created
  2026-01-10T10:25:00Z  HelmRelease/postgres-db: Progressing: Running 'install' action with timeout of 10m0s
`
	for _, args := range [][]string{{"postgres/db"}, {"Postgres", "db"}, {"hr/postgres-db"}} {
		if got, status := diagnoseShop(t, args...); got != want || status != exitFinding {
			t.Errorf("%v: exit %d\n%s", args, status, cmp.Diff(want, got))
		}
	}
}

func TestDiagnoseListsEveryApplication(t *testing.T) {
	got, status := diagnoseShop(t, "-A")
	want := "NAMESPACE APPLICATION STATE SINCE BLOCKED BY TO UNBLOCK " +
		"tenant-a Postgres/db Unavailable (stuck) 28m ImagePullFailed: Container db in pod db-0 cannot pull image pg:1: not [2J found. Check the image's name and tag, and the pod's pull secrets " +
		"shop HelmRelease/web Ready - - -"
	if strings.Join(strings.Fields(got), " ") != want || status != exitFinding {
		t.Errorf("exit %d\n%s", status, got)
	}
	if got, status := diagnoseShop(t, "-n", "empty"); got != "No applications found.\n" || status != exitOK {
		t.Errorf("exit %d\n%s", status, got)
	}
}

func TestDiagnoseHasEveryFieldForAHealthyApplication(t *testing.T) {
	for _, format := range []string{"json", "yaml"} {
		out, status := diagnoseShop(t, "helmrelease/web", "-n", "shop", "-o", format)
		var got map[string]any
		if err := yaml.Unmarshal([]byte(out), &got); err != nil || status != exitOK {
			t.Fatalf("exit %d, %v\n%s", status, err, out)
		}
		for key, want := range map[string]any{"kind": "HelmRelease", "namespace": "shop", "name": "web", "state": "Ready", "stuck": false, "notReadySince": "", "causes": []any{}} {
			if !cmp.Equal(got[key], want) || got["tree"] == nil || got["timeline"] == nil {
				t.Errorf("%s: %s is %v, want %v", format, key, got[key], want)
			}
		}
	}
}

func TestDiagnoseRefusesUnusableInput(t *testing.T) {
	const naming = "name one application as KIND/NAME or KIND NAME, or none to list them all"
	for args, want := range map[string]string{
		"db":               naming,
		"postgres/":        naming,
		"a b c":            naming,
		"postgres/other":   "postgres/other not found in namespace tenant-a",
		"postgres/db -A":   "-A lists every application: to diagnose one, give its namespace with -n",
		"-n nope":          "the snapshot has no namespace nope",
		"--watch":          "--watch follows a live cluster, so it takes neither --cluster nor --now",
		"--wait":           "--wait follows a live cluster, so it takes none of --cluster, --now and --watch",
		"--timeout 1m":     "--timeout limits --wait, which is not given",
		"--now yesterday":  `--now: "yesterday" is not an RFC 3339 time such as 2026-01-10T10:28:00Z`,
		"-o xml":           `--output: "xml" is not one of text, wide, json, yaml`,
		"--stuck-after 0s": "--stuck-after must be above 0",
	} {
		if got, status := diagnoseShop(t, strings.Fields(args)...); got != "error: "+want+"\n" || status != exitUnusable {
			t.Errorf("%s: exit %d, %s", args, status, got)
		}
	}
}

func TestDiagnoseSuggestsCommandsForTheSameContextWithoutItsToken(t *testing.T) {
	got, _ := diagnoseShop(t, "postgres/db", "--context", "prod", "--token", "s3cret")
	if !strings.Contains(got, "kubectl edit postgres.apps.cozystack.io/db -n tenant-a --context=prod\n") || strings.Contains(got, "s3cret") {
		t.Error(got)
	}
}

func TestExplainTakesAReasonOrACode(t *testing.T) {
	for args, want := range map[string]string{"": "SchedulingFailed     No node", "oomkilled": "ContainerCrashing\n", "Timeout": "Timeout\n", "Nonsense": `error: there is no reason or code "Nonsense"`} {
		if got, _ := runOnSnapshot(t, nil, strings.Fields("explain "+args)...); !strings.HasPrefix(got, want) {
			t.Errorf("explain %s: %s", args, got)
		}
	}
}

func TestDiagnoseHoldsTheFieldCases(t *testing.T) {
	data, err := os.ReadFile("../../../shared/data/cases/field-diagnoses.jsonl")
	if err != nil {
		t.Skip("there is no ../shared/data/cases beside the repository")
	}
	for line := range bytes.Lines(data) {
		var c struct {
			ID, Target, Namespace, Now, Reason string
			Says                               []string
			Cluster                            json.RawMessage
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		out, _ := runOnSnapshot(t, []byte(`{"apiVersion": "v1", "kind": "List", "items": `+string(c.Cluster)+`}`),
			"diagnose", c.Target, "-n", c.Namespace, "--now", c.Now, "--cluster", "-", "-o", "json")
		var status v1alpha1.DiagnosisStatus
		if err := json.Unmarshal([]byte(out), &status); err != nil {
			t.Fatalf("%s: %s", c.ID, out)
		}
		best := append(status.Causes, v1alpha1.Cause{})[0]
		said, _ := json.Marshal(best)
		for _, text := range append(c.Says, `"reason":"`+c.Reason+`"`) {
			if !bytes.Contains(said, []byte(text)) {
				t.Errorf("%s: want %s in %s", c.ID, text, said)
			}
		}
	}
}

func TestANamespaceIsMissingOnlyWhenThatIsKnown(t *testing.T) {
	const header = "{apiVersion: headroom.cozystack.io/v1alpha1, kind: Snapshot, metadata: {name: cluster}, formatVersion: 2, "
	// Wrapping a snapshot makes it pass for a live cluster.
	type live struct{ cluster.Reader }
	shop, unreadable := world.World(t, world.Object("Namespace/shop", `namespace: ""`, "")), world.World(t, header+"unreadable: [Namespace]}")
	for name, c := range map[string]struct {
		reader          cluster.Reader
		namespace, want string
	}{
		"live":            {live{shop}, "shop", "<nil>"},
		"live and absent": {live{shop}, "nope", "namespace nope does not exist"},
		"live and hidden": {live{unreadable}, "nope", "<nil>"},
		"saved":           {shop, "shop", "<nil>"},
		"saved unread":    {unreadable, "nope", "<nil>"},
		"not covered":     {world.World(t, header+"onlyNamespace: shop}"), "nope", "the snapshot covers namespace shop, not nope"},
	} {
		if got := fmt.Sprint(missingNamespace(t.Context(), c.reader, c.namespace)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
