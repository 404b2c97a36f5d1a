//go:build bench

// Package bench measures Headroom beside its peers, as ratios within one run. Each test adds rows
// to the table that is printed at the end. A missed target is reported, and fails nothing.
package bench

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/headroom-k8s/headroom/internal/render/worker"
)

// A row without a Target is only for information.
type row struct {
	Work, Ours, Beside, Result, Target string
	Met                                bool
}

var rows []row

func record(r row) { rows = append(rows, r) }

func TestMain(m *testing.M) {
	worker.ServeIfWorker()
	serveIfPeer()
	m.Run()
	fmt.Printf("\n%d cores, %s, %s/%s\n", runtime.NumCPU(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "WORK\tHEADROOM\tBESIDE\tRESULT\tTARGET\t")
	for _, r := range rows {
		outcome := ""
		if r.Target != "" {
			outcome = map[bool]string{true: "met", false: "MISSED"}[r.Met]
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", r.Work, r.Ours, r.Beside, r.Result, r.Target, outcome)
	}
	_ = table.Flush()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func percentile[T time.Duration | float64](samples []T, part float64) T {
	return slices.Sorted(slices.Values(samples))[int(part*float64(len(samples)-1))]
}

// alternate runs pieces of work in turn, so that noise hits all alike, and gives each one's median time.
func alternate(rounds int, works ...func()) []time.Duration {
	samples := make([][]time.Duration, len(works))
	for range rounds {
		for i, work := range works {
			began := time.Now()
			work()
			samples[i] = append(samples[i], time.Since(began))
		}
	}
	medians := make([]time.Duration, len(works))
	for i := range works {
		medians[i] = percentile(samples[i], 0.5)
	}
	return medians
}

func inMillis(d time.Duration) string {
	if d >= 100*time.Millisecond {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.3g ms", float64(d)/float64(time.Millisecond))
}

func inMebibytes(bytes float64) string {
	if bytes >= 100<<20 {
		return fmt.Sprintf("%.0f MiB", bytes/(1<<20))
	}
	return fmt.Sprintf("%.3g MiB", bytes/(1<<20))
}

// recordAtMost adds a row whose ratio, ours to theirs, must not be above a limit.
func recordAtMost(work, ours, beside string, ratio, limit float64) {
	record(row{Work: work, Ours: ours, Beside: beside, Result: fmt.Sprintf("%.2f×", ratio), Target: fmt.Sprintf("≤ %g×", limit), Met: ratio <= limit})
}

func recordAtLeast(work, ours, beside string, ratio, limit float64) {
	record(row{Work: work, Ours: ours, Beside: beside, Result: fmt.Sprintf("%.2f×", ratio), Target: fmt.Sprintf("≥ %g×", limit), Met: ratio >= limit})
}
