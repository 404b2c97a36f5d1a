package validate_test

import (
	"testing"

	"github.com/headroom-k8s/headroom/internal/validate"
)

func TestWhatAHookNeeds(t *testing.T) {
	const before = "annotations: {helm.sh/hook: pre-install}"
	account := func(metadata string) string {
		return `{apiVersion: v1, kind: ServiceAccount, metadata: {name: migrator, ` + metadata + `}}`
	}
	hook, secret := job(before, "serviceAccountName: migrator", ""), `{apiVersion: v1, kind: Secret, metadata: {name: keys}}`
	const late = "MadeTooLate: Job migrate is a hook that needs ServiceAccount migrator, which Helm makes only after the hook has finished. | "
	const wayOut = "Make ServiceAccount migrator a hook of the same event with a lower weight."
	run(t, []scenario{
		{name: "an ordinary object", order: docs{account(""), hook}, want: "never " + late + wayOut},
		{name: "a hook of a later name", order: docs{account(before), hook}, want: "never " + late + wayOut},
		{name: "an earlier hook", order: docs{account(`annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-1"}`), hook}},
		{name: "it exists", live: docs{account("")}, install: true, order: docs{account(""), hook}},
		{name: "it may exist", unread: true, order: docs{account(""), hook},
			want: "unproved " + late + "This is not certain: ServiceAccount migrator was not read, and may exist already | " + wayOut},
		{name: "the retry skips the hook", order: docs{account(""), hook}, release: &validate.Release{Adopts: true, RetriesAsUpgrade: true},
			want: "not now " + late + "Flux will retry the failed install as an upgrade, without the hook | " + wayOut},
		{name: "a post hook", order: docs{account(""), job("annotations: {helm.sh/hook: post-install}", "serviceAccountName: migrator", "")}},
		{name: "optional", order: docs{secret, job(before, "", "envFrom: [{secretRef: {name: keys, optional: true}}]")}},
		{name: "a Secret", order: docs{secret, job(before, "", "envFrom: [{secretRef: {name: keys}}]")}, want: `
never MadeTooLate: Job migrate is a hook that needs Secret keys, which Helm makes only after the hook has finished. | Make Secret keys a hook of the same event with a lower weight.`},
	})
}
