package preflight_test

import (
	"strings"
	"testing"

	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

func TestAQuotaThatFluxIsAboutToRaiseOnlyWarns(t *testing.T) {
	chart := map[string]string{"templates/quota.yaml": `{apiVersion: v1, kind: ResourceQuota, metadata: {name: tenant-quota}, spec: {hard: {limits.memory: 12Gi} } }`}
	labelled := strings.Replace(usingOf8Gi(`"0"`), "metadata: {", "metadata: {labels: {helm.toolkit.fluxcd.io/name: base}, ", 1)
	applied := strings.Replace(withFluxStatus(serverRelease("base", "{}", ""), installedStatus), "name: server", "name: base", 1)
	edited := strings.Replace(applied, "generation: 1", "generation: 2", 1)
	for name, c := range map[string]struct {
		cluster            []string
		values, more, want string
	}{
		"its release was edited":  {[]string{labelled, edited}, "{replicas: 12}", "", "warn OverQuota"},
		"and not by enough":       {[]string{labelled, edited}, "{replicas: 13}", "", "deny OverQuota"},
		"its release is applied":  {[]string{labelled, applied}, "{replicas: 12}", "", "deny OverQuota"},
		"a dependency was edited": {[]string{edited}, "{replicas: 12}", "dependsOn: [{name: base}]", "warn OverQuota"},
		"another one was edited":  {[]string{edited}, "{replicas: 12}", "", "deny OverQuota"},
	} {
		t.Run(name, func(t *testing.T) {
			w := tenant(t, c.cluster...).Chart("base", chart)
			expectCodes(t, w.Engine().Admit(t.Context(), orderOf(t, serverRelease("a", c.values, c.more))).Result, c.want)
		})
	}
}

func TestADependencyThatTheBundleChangesMayBringAClass(t *testing.T) {
	w := tenant(t, pt.Quota(`pods: "9"`, `pods: "0"`), withFluxStatus(serverRelease("base", "{}", ""), installedStatus))
	order := serverRelease("a", "{size: 1Gi, storageClass: fast}", "dependsOn: [{name: base}]")
	expectCodes(t, check(t, w, order, serverRelease("base", "{port: 1}", "")).Results[0], "warn UnknownStorageClass")
	expectCodes(t, check(t, w, order, serverRelease("base", "{}", "")).Results[0], "deny UnknownStorageClass")
}
