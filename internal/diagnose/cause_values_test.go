package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestValuesUnresolved(t *testing.T) {
	check(t, []situation{
		{"values", of(Release("app", "", "", NotReady("ValuesError", `could not resolve Secret chart values reference: secrets "extra" not found`))), "SecretMissing: HelmRelease app needs Secret extra, which does not exist."},
		{"values that do not parse", of(Release("app", "", "", NotReady("ValuesError", "bad YAML"))), "ValuesUnresolved: HelmRelease app cannot read its values: bad YAML."},
		{"a new nested release", of(installing, Release("db", "creationTimestamp: @-20s, "+MadeBy("app"), "", NotReady("ValuesError", `secrets "extra" not found`))), ""},
	})
}
