package validate_test

import (
	"testing"

	"github.com/headroom-k8s/headroom/internal/validate"
)

func TestTheReleaseRecord(t *testing.T) {
	const rest = "Mi for Helm's record of it, and the Secret that holds that takes 1Mi. | Move large files and objects out of the chart."
	run(t, []scenario{
		{name: "fits", release: &validate.Release{Name: "app", RecordSize: 1 << 20}},
		{name: "close", release: &validate.Release{Name: "app", RecordSize: 1_150_000}, want: "unproved ReleaseTooLarge: Release app would need about 1.1" + rest},
		{name: "far over", release: &validate.Release{Name: "app", RecordSize: 2 << 20}, want: "never ReleaseTooLarge: Release app would need about 2.0" + rest},
	})
}
