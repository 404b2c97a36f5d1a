package diagnose_test

import (
	"strings"
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestOperatorNotReady(t *testing.T) {
	operated := func(name, status string) string { return Object(name, MadeBy("app"), status) }
	creatingCluster := operated("Cluster/db", `status: {phase: Setting up primary, conditions: [{type: Ready, status: "False", message: Cluster Is Not Ready}]}`)
	check(t, []situation{
		{"an operator's error", of(gaveUp, operated("Kafka/k", `status: {conditions: [{type: NotReady, status: "True", reason: KafkaVersionException, message: Version 2.1 is too old}]}`)),
			"OperatorFailed: Kafka k reports an error: KafkaVersionException: Version 2.1 is too old."},
		{"a kind that Headroom has never met", of(installed, operated("Widget/w", `status: {state: {odd: shape}, conditions: [{type: Ready, status: "False", reason: Failed, message: bucket is gone, lastTransitionTime: yesterday}]}`)),
			"OperatorFailed: Widget w reports an error: Failed: bucket is gone."},
		{"an operator meets a quota", of(installed, operated("Cluster/db", `status: {phase: Unable to create objects, phaseReason: "exceeded quota"}`)),
			"RefusedByQuota: Cluster db reports an error: Unable to create objects: exceeded quota."},
		{"a full volume", of(installed, operated("Cluster/db", `status: {phase: Not enough disk space}`)), "VolumeFull: Cluster db reports an error: Not enough disk space."},
		{"its pod says more", of(gaveUp, operated("Cluster/db", `status: {phase: Cluster failed}`), podOf("db-1", OwnedBy("Cluster/db"), onNode, crashes("exitCode: 1, message: bad WAL"))),
			"ExitedWithError: Container app in pod db-1 exits with code 1: bad WAL."},
		{"never ready", of(installed, creatingCluster), "OperatorNotReady: Cluster db is not ready: Setting up primary: Cluster Is Not Ready."},
		{"no operator", of(installed, operated("Cluster/db", "spec: {}")), "OperatorSilent: Cluster db has no status: its operator has not acted on it."},
		{"a kind that never has a status", of(installed, operated("Widget/w", "spec: {}")), ""},
		{"a stopped machine", of(installed, operated("VirtualMachine/vm", `status: {printableStatus: Stopped, conditions: [{type: Ready, status: "False", reason: VMINotExists}]}`)), ""},
	})
}

func TestAnOperatorsObjectIsReadyByItsOwnMeaning(t *testing.T) {
	serving := func(name, status string, more ...string) []string {
		return append(of(installed, Object(name, "generation: 2, "+MadeBy("app"), "status: {"+status+"}"), podOf("a", OwnedBy(name), onNode, running)), more...)
	}
	const available = `conditions: [{type: ClusterAvailable, status: "True"}, {type: AllReplicasReady, status: "True"}, `
	routine := Object("Event/e", "", "type: Info, reason: UpdateCompleted, message: Update ConfigMap, lastTimestamp: @-1m, involvedObject: {kind: ClickHouseInstallation, name: c}")
	for name, c := range map[string]struct {
		objects     []string
		state, code string
	}{
		"one of two instances":  {serving("Cluster/db", "phase: Upgrading cluster, conditions: ["+NotReady("ClusterIsNotReady", "Cluster Is Not Ready")+"]"), "Degraded", "OperatorNotReady"},
		"a refused scale-down":  {serving("RabbitmqCluster/r", available+`{type: ReconcileSuccess, status: "False", reason: UnsupportedOperation, message: Scale down not supported}]`), "Degraded", "OperatorFailed"},
		"a healthy RabbitMQ":    {serving("RabbitmqCluster/r", available+`{type: ReconcileSuccess, status: "True"}]`), "Ready", ""},
		"an unreconciled spec":  {serving("FoundationDBCluster/f", "generations: {reconciled: 1, needsGrow: 2}"), "Degraded", "OperatorNotReady"},
		"a reconciled spec":     {serving("FoundationDBCluster/f", "generations: {reconciled: 2}"), "Ready", ""},
		"a routine event":       {serving("ClickHouseInstallation/c", "status: InProgress", routine), "Degraded", ""},
		"a paused etcd cluster": {of(installed, Object("EtcdCluster/e", MadeBy("app"), `status: {conditions: [{type: Available, status: "False", reason: Paused}]}`)), "Ready", ""},
	} {
		status, code := diagnosed(t, c.objects...), ""
		if len(status.Causes) > 0 {
			code = status.Causes[0].Code
		}
		if string(status.State) != c.state || code != c.code {
			t.Errorf("%s: got %s %s, want %s %s", name, status.State, code, c.state, c.code)
		}
	}
}

func TestAVirtualMachineRestsOnlyOnPurpose(t *testing.T) {
	machine := func(phase, condition string, more ...string) []string {
		status := "status: {printableStatus: " + phase + ", conditions: [" + NotReady("NotRunning", "") + ", " + condition + "]}"
		return append(of(installed, Object("VirtualMachine/vm", MadeBy("app"), status)), more...)
	}
	gated := podOf("launcher", OwnedBy("VirtualMachine/vm"), onNode+", readinessGates: [{conditionType: unpaused}]",
		`phase: Running, conditions: [{type: Ready, status: "False"}, {type: ContainersReady, status: "True"}]`)
	check(t, []situation{
		{"paused by its user", machine("Paused", `{type: Paused, status: "True", reason: PausedByUser}`, gated), ""},
		{"paused by its disk", machine("Paused", `{type: Paused, status: "True", reason: PausedIOError, message: low-level IO error detected}`, gated),
			"VolumeIOFailed: VirtualMachine vm reports an error: Paused: low-level IO error detected."},
		{"it cannot be created", machine("Stopped", `{type: Failure, status: "True", message: no such GPU}`), "OperatorFailed: VirtualMachine vm reports an error: Stopped: no such GPU."},
		{"its instance is gone", machine("CrashLoopBackOff", "", Event("VirtualMachineInstance/vm", "SyncFailed", "qemu exited", "1m")),
			"OperatorFailed: VirtualMachine vm reports an error: CrashLoopBackOff; its last run failed: qemu exited."},
	})
}

func TestOperatorsOtherConditions(t *testing.T) {
	with := func(conditions string) []string {
		return of(installed, Object("Widget/w", MadeBy("app"), "status: {conditions: ["+conditions+"]}"))
	}
	backup := func(name, age, phase string) string {
		return strings.Replace(Object("Widget/"+name, "creationTimestamp: "+age+", "+OwnedBy("Widget/w"), "status: {phase: "+phase+"}"), "Widget", "Backup", 1)
	}
	check(t, []situation{
		{"only Synced", with(`{type: Synced, status: "False", message: no key could decrypt it}`), "OperatorNotReady: Widget w is not ready: no key could decrypt it."},
		{"in sync", with(`{type: Synced, status: "True"}`), ""},
		{"a Gateway", with(`{type: Programmed, status: "False", reason: AddressNotAssigned}`), "OperatorNotReady: Widget w is not ready: AddressNotAssigned."},
		{"a failed issuance", with(NotReady("DoesNotExist", "") + `, {type: Issuing, status: "False", reason: Failed, message: rate limited}`), "OperatorFailed: Widget w reports an error: Failed: rate limited."},
		{"a solved challenge", of(installed, Object("Widget/w", MadeBy("app"), "status: {state: valid}")), ""},
		{"an earlier backup failed", append(with(""), backup("a", "@-20m", "failed"), backup("b", "@-9m", "completed")), ""},
		{"the last backup failed", append(with(""), backup("a", "@-20m", "completed"), backup("b", "@-9m", "failed")), "OperatorFailed: Backup b reports an error: failed."},
	})
}
