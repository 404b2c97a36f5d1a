//go:build e2e

package differential

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

var (
	cases = flag.Int("cases", 48, "how many cases to run")
	first = flag.Int("first", 0, "the number of the first case; -first N -cases 1 repeats case N")
	seed  = flag.Uint64("seed", 1, "what the cases are drawn from")
)

// casesPerPlane bounds the stuck pods that one scheduler keeps trying.
const casesPerPlane = 60

// The ways in which a case can end. Only the first four pass.
const (
	agreed = "agreed"
	// unlucky is a placement that Headroom found and that the scheduler, taking pods one by one, did not.
	unlucky = "missed: the scheduler did not find the placement"
	// spared is an update of an application that is over quota already, which adds nothing and so is never denied.
	spared = "missed: the update makes nothing worse"
	// overrun is an order that ran although Kubernetes itself then counts it over the quota: the quota
	// controller can overwrite status.used with an older sum while objects are being admitted.
	overrun      = "Kubernetes overran its own quota"
	falseDenial  = "FALSE DENIAL"
	falseWarning = "false warning"
	missed       = "missed"
	wrongReason  = "wrong reason"
	wrongUse     = "wrong footprint"
	broken       = "could not be run"
)

type outcome struct {
	kind, details string
	fate          fate
	comparedKeys  int
}

func TestVerdictsAgreeWithKubernetes(t *testing.T) {
	log.SetLogger(logr.Discard())
	var (
		mu    sync.Mutex
		tally = map[string]int{}
	)
	for start, end := *first, *first+*cases; start < end; start = (start/casesPerPlane + 1) * casesPerPlane {
		t.Run(fmt.Sprint("from-", start), func(t *testing.T) {
			p := startPlane(t, start/casesPerPlane%2 == 0)
			var group sync.WaitGroup
			for index := start; index < min(end, (start/casesPerPlane+1)*casesPerPlane); index++ {
				group.Go(func() {
					r := &run{plane: p, scenario: newScenario(*seed, index)}
					result := r.compare()
					if result.kind == unlucky || result.kind == spared || result.kind == overrun {
						t.Logf("%s: %s\n%s", r.name, result.kind, result.details)
					} else if result.kind != agreed {
						t.Errorf("%s: %s\n%s\n%s", r.name, result.kind, result.details, r.describe())
					}
					mu.Lock()
					defer mu.Unlock()
					tally["outcome "+result.kind]++
					tally[fmt.Sprintf("kubernetes %s", result.fate.verdict)]++
					tally["quota keys compared"] += result.comparedKeys
				})
			}
			group.Wait()
		})
	}
	for _, key := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%5d %s", tally[key], key)
	}
}

// compare asks Headroom before the order is submitted, and then the control plane.
func (r *run) compare() outcome {
	fail := func(err error) outcome { return outcome{kind: broken, details: err.Error()} }
	if err := r.setUp(); err != nil {
		return fail(err)
	}
	roomy, err := r.judge()
	if err != nil {
		return fail(err)
	}
	if r.family != "limits" {
		if err := r.tighten(roomy.Quotas); err != nil {
			return fail(err)
		}
	}
	result, err := r.judge()
	if err != nil {
		return fail(err)
	}
	before, err := r.quotaUse()
	if err != nil {
		return fail(err)
	}
	happened, err := r.play(result.Verdict)
	if err != nil {
		return fail(err)
	}
	o := outcome{kind: r.classify(result, happened), fate: happened}
	if (o.kind == falseDenial || o.kind == falseWarning) && r.isOverQuota(result) {
		o.kind = overrun
	}
	o.details = fmt.Sprintf("Kubernetes: %s %s\nHeadroom: %s %+v\nQuotas: %+v", happened.verdict, happened.said, result.Verdict, result.Findings, result.Quotas)
	// Hooks have come and gone by now, so their peak shows in the verdict alone.
	if o.kind == agreed && happened.verdict == v1alpha1.VerdictAllow && !r.hasHooks {
		compare := func() (err error) { o.comparedKeys, err = r.compareUse(result, before); return err }
		if sandbox.PollFor(10*time.Second, compare) != nil {
			// The quota controller can store an older sum, and keep it for minutes.
			for quota := range before {
				if err := r.recount(quota); err != nil {
					return fail(err)
				}
			}
		}
		if err := sandbox.PollFor(30*time.Second, compare); err != nil {
			o.kind, o.details = wrongUse, err.Error()
		}
	}
	return o
}

func (r *run) classify(result v1alpha1.Result, happened fate) string {
	switch {
	case result.Verdict == happened.verdict:
		reasons := reasonsFor(happened.said)
		gives := func(finding v1alpha1.Finding) bool { return slices.Contains(reasons, reason.Reason(finding.Reason)) }
		if reasons != nil && !slices.ContainsFunc(result.Findings, gives) {
			return wrongReason
		}
		return agreed
	case result.Verdict == v1alpha1.VerdictDeny:
		return falseDenial
	case happened.verdict == v1alpha1.VerdictAllow:
		return falseWarning
	case r.needsLuck:
		return unlucky
	case r.family == "update" && slices.ContainsFunc(result.Quotas, isOverAlready):
		return spared
	}
	return missed
}

func isOverAlready(use v1alpha1.QuotaUse) bool {
	adds, hard := resource.MustParse(use.Order), resource.MustParse(use.Hard)
	return adds.Sign() <= 0 && hard.Cmp(resource.MustParse(use.Used)) < 0
}

func (r *run) describe() string {
	var lines []string
	for _, node := range r.nodes {
		lines = append(lines, "node:  "+string(manifestOf(node).JSON))
	}
	for _, object := range slices.Concat(r.setting, r.running) {
		lines = append(lines, "there: "+string(manifestOf(object).JSON))
	}
	for _, object := range r.order {
		lines = append(lines, "order: "+string(manifestOf(object).JSON))
	}
	return strings.Join(lines, "\n")
}
