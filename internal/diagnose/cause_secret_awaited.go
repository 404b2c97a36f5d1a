package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// If another object creates a missing Secret, the user should not be told to create
// it. The cause is whatever blocks that object.

// secretSuffixes are what operators add to an object's name to name the Secrets that they make for it.
var secretSuffixes = map[string][]string{
	"Cluster.cluster.x-k8s.io":                         {"-admin-kubeconfig", "-kubeconfig", "-ca"},
	"KamajiControlPlane.controlplane.cluster.x-k8s.io": {"-admin-kubeconfig", "-kubeconfig", "-ca"},
	"TenantControlPlane.kamaji.clastix.io":             {"-admin-kubeconfig", "-ca"},
	"Cluster.postgresql.cnpg.io":                       {"-app", "-superuser", "-ca", "-server", "-replication"},
	"RabbitmqCluster.rabbitmq.com":                     {"-default-user"},
	"Kafka.kafka.strimzi.io":                           {"-cluster-ca-cert", "-clients-ca-cert"},
	"KafkaUser.kafka.strimzi.io":                       {""},
	"SealedSecret.bitnami.com":                         {""},
}

// secretMaker has the fields in which objects name the Secret that they make.
type secretMaker struct {
	Spec struct {
		SecretName            string `json:"secretName"`
		CredentialsSecretName string `json:"credentialsSecretName"`
		Target                struct {
			Name string `json:"name"`
		} `json:"target"`
	} `json:"spec"`
}

func makesSecret(it *item, name string) bool {
	switch it.kind.String() {
	case certificateKind.String():
		return decode[secretMaker](it.Object).Spec.SecretName == name
	case "ExternalSecret.external-secrets.io":
		return cmp.Or(decode[secretMaker](it.Object).Spec.Target.Name, it.Meta.Name) == name
	case "BucketAccess.objectstorage.k8s.io":
		return decode[secretMaker](it.Object).Spec.CredentialsSecretName == name
	}
	suffix, ok := strings.CutPrefix(name, it.Meta.Name)
	return ok && slices.Contains(secretSuffixes[it.kind.String()], suffix)
}

// awaitSecret reports a missing Secret as a symptom if the object that creates it is not ready. It
// returns nil while that object is still starting.
func awaitSecret(x *explainer, it *item, f *fault) *fault {
	for maker := range x.root.all() {
		if maker.Meta.Namespace != it.Meta.Namespace || maker == it || it.below(maker) || !makesSecret(maker, f.missingSecret) || readOperator(maker).state == operatorReady {
			continue
		}
		deepest := maker
		for below := range maker.all() {
			if isCustom(below.kind) && below.notReady() && !below.superseded && below.depth() > deepest.depth() {
				deepest = below
			}
		}
		report := readOperator(deepest)
		if report.state != operatorFailing && x.notYetStuck(maker.Created()) && lastHelmFailure(x, it.nearestRelease()) == nil {
			return nil
		}
		state := deepest.title() + " is not ready" + because(report.text())
		if report.state == operatorUnreported {
			state = deepest.title() + " has no status, so its operator may not be running."
		}
		// A maker outside the application has no fault of its own in the diagnosis, so this one stands for it.
		at := rankConnection
		if maker.external != it.external {
			at = f.rank
		}
		if e := x.activeEvent(deepest, func(e *event) bool { return e.warning }); e != nil {
			f.with(e.evidence(deepest))
		}
		return &fault{code: reason.SecretNotIssued, rank: at, command: describe(deepest), evidence: f.evidence,
			headline: fmt.Sprintf("%s waits for Secret %s, which %s has not made: %s", it.title(), f.missingSecret, maker.title(), state),
			fix:      "Find out what holds up " + deepest.title() + "; the Secret follows."}
	}
	return f
}
