package snapshot

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

const storedRelease = `
{apiVersion: cozystack.io/v1alpha1, kind: ApplicationDefinition, metadata: {name: db}, spec: {application: {kind: Database}, release: {prefix: db-}}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: db-a, namespace: t}, spec: {values: VALUES}}`

func restoredValues(t *testing.T, snapshot *cluster.Snapshot, submitted string) fields {
	t.Helper()
	restored := Restore(t.Context(), snapshot, parse(`{apiVersion: apps.cozystack.io/v1alpha1, kind: Database, metadata: {name: a, namespace: t}, spec: `+submitted+`}`))
	if len(restored) != 1 {
		t.Fatalf("restored %v", restored)
	}
	return must(decode(anyStandIn.ReplaceAll(restored[0].Field("spec"), []byte("HIDDEN"))))["values"].(fields)
}

func TestRestore(t *testing.T) {
	const users = `{users: {zq1: {size: 1Gi, password: p1}, zq2: {size: 2Gi, password: p2}}, roles: [zq2], code: 123456}`
	for name, c := range map[string]struct{ stored, submitted, want string }{
		"unchanged keys, texts and numbers": {users, users, users},
		"an edit beside hidden keys":        {users, strings.Replace(users, "1Gi", "9Gi", 1), users},
		"a new key beside hidden ones":      {users, strings.Replace(users, "{zq1", "{zq0: {size: 5Gi}, zq1", 1), users},
		"a removed value":                   {`{replicas: 1, password: a, token: b}`, `{replicas: 2, password: c}`, `{replicas: 1, password: c, token: HIDDEN}`},
		"a value that would have been kept": {`{mode: zq1}`, `{mode: 2Gi}`, `{mode: HIDDEN}`},
		"one of two equal values changed":   {`{from: zq1, to: zq1}`, `{from: zq1, to: zq2}`, `{from: zq1, to: HIDDEN}`},
	} {
		got := restoredValues(t, saved(parse(strings.Replace(storedRelease, "VALUES", c.stored, 1))), c.submitted)
		if diff := cmp.Diff(must(decodeYAML([]byte(c.want))), got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRestoreReadsFormat1(t *testing.T) {
	snapshot := must(cluster.NewSnapshot(parse("{apiVersion: headroom.cozystack.io/v1alpha1, kind: Snapshot, formatVersion: 1}\n---" +
		strings.Replace(storedRelease, "VALUES", "{password: redacted-by-headroom-snapshot, token: redacted-by-headroom-snapshot}", 1))))
	if diff := cmp.Diff(fields{"password": "a", "token": "b"}, restoredValues(t, snapshot, "{password: a, token: b}")); diff != "" {
		t.Error(diff)
	}
}
