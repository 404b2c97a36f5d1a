package standin

import (
	"cmp"
	"flag"
	"time"
)

// Options are Cozystack's five --helmrelease-* flags. A zero field has Cozystack's default.
type Options struct {
	Interval       time.Duration
	RetryInterval  time.Duration
	InstallTimeout time.Duration
	UpgradeTimeout time.Duration
	MaxHistory     int
}

func (o Options) defaulted() Options {
	return Options{
		Interval:       cmp.Or(o.Interval, 5*time.Minute),
		RetryInterval:  cmp.Or(o.RetryInterval, 30*time.Second),
		InstallTimeout: cmp.Or(o.InstallTimeout, 10*time.Minute),
		UpgradeTimeout: cmp.Or(o.UpgradeTimeout, 10*time.Minute),
		MaxHistory:     cmp.Or(o.MaxHistory, 5),
	}
}

// Bind adds the flags to a set.
func (o *Options) Bind(flags *flag.FlagSet) {
	defaults := o.defaulted()
	flags.DurationVar(&o.Interval, "helmrelease-interval", defaults.Interval, "how often a healthy release is reconciled")
	flags.DurationVar(&o.RetryInterval, "helmrelease-retry-interval", defaults.RetryInterval, "the pause after a failed install or upgrade")
	flags.DurationVar(&o.InstallTimeout, "helmrelease-install-timeout", defaults.InstallTimeout, "how long an install waits")
	flags.DurationVar(&o.UpgradeTimeout, "helmrelease-upgrade-timeout", defaults.UpgradeTimeout, "how long an upgrade waits")
	flags.IntVar(&o.MaxHistory, "helmrelease-max-history", defaults.MaxHistory, "how many revisions Helm keeps")
}
