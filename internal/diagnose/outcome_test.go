package diagnose_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/internal/diagnose"
	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestTheOutcomeOfAnOrder(t *testing.T) {
	const forever = "install: {strategy: {name: RetryOnFailure}}"
	notFound := waits("ErrImagePull", "not found")
	upgrading := Release("app", "", "", strings.Replace(Installing, "install", "upgrade", 1))
	edited := func(conditions string) string {
		return Object("HelmRelease/app", "generation: 2", "status: {observedGeneration: 1, conditions: ["+conditions+"]}")
	}
	for name, c := range map[string]struct {
		objects []string
		want    diagnose.Outcome
		hold    time.Duration
	}{
		"ready":                          {of(installed, workload("Deployment/web", 1, 1)), diagnose.Succeeded, 0},
		"starting":                       {of(installing, deployment, newPod(onNode, creating)), diagnose.Undecided, 0},
		"ready with the old spec":        {of(edited(Installed)), diagnose.Undecided, 0},
		"failing with the old spec":      {of(edited(Installing), deployment, pod(onNode, notFound)), diagnose.Undecided, 0},
		"Flux has only noticed the spec": {of(edited(`{type: Ready, status: "True", observedGeneration: 1}, {type: Reconciling, status: "True", observedGeneration: 2}`)), diagnose.Undecided, 0},
		"no such image":                  {of(installing, deployment, pod(onNode, notFound)), diagnose.Failed, time.Second},
		"a registry that is down":        {of(installing, deployment, pod(onNode, waits("ErrImagePull", "i/o timeout"))), diagnose.Undecided, 0},
		"a Secret that may come":         {of(installing, deployment, pod(onNode, waits("CreateContainerConfigError", `secret "x" not found`))), diagnose.Failed, time.Minute},
		"a pod that an upgrade cures":    {of(upgrading, deployment, pod(onNode, notFound)), diagnose.Undecided, 0},
		"a pod that the upgrade made":    {of(upgrading, deployment, newPod(onNode, notFound)), diagnose.Failed, time.Second},
		"Flux has given up":              {of(gaveUp), diagnose.Failed, time.Second},
		"Flux tries again after a try":   {of(Release("app", "", forever, Failed("context deadline exceeded"))), diagnose.Undecided, 0},
	} {
		if got, hold := diagnose.OutcomeOf(diagnosed(t, c.objects...)); got != c.want || hold != c.hold {
			t.Errorf("%s: got %v after %s, want %v after %s", name, got, hold, c.want, c.hold)
		}
	}
}
