package download

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// parseVersion is as strict as source-controller: three numbers, with or without a leading v.
func parseVersion(written string) (*semver.Version, error) {
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(written, "v")); err != nil {
		return nil, err
	}
	return semver.NewVersion(written)
}

// choose picks a version as source-controller does: the one spelled as wanted, or else the highest in
// that range. Of equal versions it takes the first.
func choose(versions []string, wanted string) (int, error) {
	if exact := slices.Index(versions, wanted); exact >= 0 && wanted != "" {
		return exact, nil
	}
	wanted = cmp.Or(wanted, "*")
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return 0, fmt.Errorf("%q is not a version or a range of versions", wanted)
	}
	var highest *semver.Version
	chosen := 0
	for i, written := range versions {
		if version, err := parseVersion(written); err == nil && constraint.Check(version) && (highest == nil || version.GreaterThan(highest)) {
			highest, chosen = version, i
		}
	}
	if highest == nil {
		return 0, fmt.Errorf("no version matches %s", wanted)
	}
	return chosen, nil
}
