package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// checkCharts lists the kinds whose chart, or a nested one, the server could not fetch.
func checkCharts(_ context.Context, found *installation) Result {
	results, err := found.catalogue()
	if err != nil {
		return unknown(err)
	}
	var failures []string
	for _, result := range results {
		findings := slices.Concat(result.Findings, result.Audited)
		if i := slices.IndexFunc(findings, func(f v1alpha1.Finding) bool { return f.Code == reason.ChartUnavailable.String() }); i >= 0 {
			failures = append(failures, findings[i].Message)
		}
	}
	if len(failures) == 0 {
		return ok("The server fetched the charts of all %d kinds of application.", len(results))
	}
	return Result{
		Status: Fail, Message: fmt.Sprintf("The charts of %d of %d kinds cannot be fetched, so their orders go unchecked.", len(failures), len(results)),
		Details: failures,
		Action:  "Check that each chart's source is Ready. Stock Flux has a NetworkPolicy that admits only its own namespace to artifacts: admit Headroom's too.",
	}
}

// checkRules lists what the catalogue renders by default that may make pods, and that no rule counts.
func checkRules(_ context.Context, found *installation) Result {
	results, err := found.catalogue()
	if err != nil {
		return unknown(err)
	}
	var uncounted []string
	for _, result := range results {
		if len(result.NotCounted) > 0 {
			uncounted = append(uncounted, result.Kind+" makes "+text.List(kindsOf(result.NotCounted), len(result.NotCounted)))
		}
	}
	if len(uncounted) == 0 {
		return ok("Every kind that the fetched charts render by default is counted.")
	}
	return Result{
		Status: Warn, Message: "Some kinds have no rule, so the pods that their operators make are not counted.", Details: uncounted,
		Action: "Write a FootprintRule for each.",
	}
}

func kindsOf(objects []string) []string {
	kinds := make([]string, len(objects))
	for i, object := range objects {
		kinds[i], _, _ = strings.Cut(object, "/")
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
