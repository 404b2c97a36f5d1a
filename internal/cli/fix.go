package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cli/rewrite"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// judgeAndFix is judge, and with --fix it writes fixes until none is left. A fix takes room from the
// orders after it, so each round writes one for each namespace and then judges again.
func (c *checkCommand) judgeAndFix(ctx context.Context) (*v1alpha1.Report, error) {
	if c.fix && (c.existing || slices.Contains(slices.Concat(c.files, c.policies, []string{c.snapshot}), manifest.Stdin)) {
		return nil, errors.New("--fix rewrites files and reads them again, so it takes neither standard input nor --existing")
	}
	tried := map[string]bool{}
	for {
		judged, err := c.judge(ctx)
		if err != nil || !c.fix {
			return judged, err
		}
		changed := map[string]bool{}
		for _, result := range judged.Results {
			if result.Fix == nil || changed[result.Namespace] || tried[result.Namespace+"/"+result.Fix.Object] {
				continue
			}
			tried[result.Namespace+"/"+result.Fix.Object] = true
			if err := c.writeFix(result); err != nil {
				c.warn("the fix for %s was not written: %v", result.Fix.Object, err)
				continue
			}
			changed[result.Namespace] = true
		}
		if len(changed) == 0 {
			return judged, nil
		}
	}
}

func (c *checkCommand) writeFix(result v1alpha1.Result) error {
	at := slices.IndexFunc(result.Findings, func(f v1alpha1.Finding) bool { return f.Object == result.Fix.Object && f.File != "" })
	if at < 0 {
		return errors.New("it does not come from a file")
	}
	file := result.Findings[at].File
	before, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	after, err := rewrite.Apply(file, before, func(object *manifest.Object) bool {
		return object.String() == result.Fix.Object && cmp.Or(object.Meta.Namespace, c.namespace()) == result.Namespace
	}, result.Fix.Patch.Raw)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if err := replaceContent(file, after); err != nil {
		return err
	}
	// Formats that programs read keep standard output to themselves.
	out := c.ErrOut
	if c.format == "text" || c.format == "wide" {
		out = c.Out
	}
	return difflib.WriteUnifiedDiff(out, difflib.UnifiedDiff{A: linesOf(before), B: linesOf(after), FromFile: file, ToFile: file, Context: 3})
}

func linesOf(data []byte) (lines []string) {
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		lines = append(lines, strings.TrimRight(line, "\r\n")+"\n")
	}
	return lines
}

// replaceContent renames a full copy over a file, so that a failed write loses nothing.
func replaceContent(file string, data []byte) error {
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return err
	}
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s is not a file that may be written", file)
	}
	next, err := os.CreateTemp(filepath.Dir(file), ".headroom-*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(data)
	if err := errors.Join(err, next.Chmod(info.Mode().Perm()), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), file)
}
