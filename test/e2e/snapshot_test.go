//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

func TestASnapshotHoldsNoCredential(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "")
	places, err := os.ReadFile("../../internal/cli/snapshot/testdata/hiding-places.yaml")
	sandbox.Must(t, err)
	count := 0
	_, objects, _ := strings.Cut(string(places), "\n")
	objects = regexp.MustCompile("MARK|PIN_NUMBER").ReplaceAllStringFunc(objects, func(kind string) string {
		if count++; kind == "MARK" {
			return fmt.Sprintf("planted%dzq", count)
		}
		return fmt.Sprint(918273645000 + count)
	})
	// An event's namespace must be that of its object.
	objects = strings.Replace(objects, "involvedObject: {", "involvedObject: {namespace: "+tenant.Namespace+", ", 1)
	sandbox.Must(t, sb.Kubectl(objects, "create", "-n", tenant.Namespace, "-f", "-").Err())
	t.Cleanup(func() { sb.Kubectl(objects, "delete", "-n", tenant.Namespace, "--wait=false", "-f", "-") })

	planted := regexp.MustCompile(`.{0,60}(planted\d+zq|918273645\d{3})`)
	out := sb.Run(plugin, "", "snapshot")
	sandbox.Must(t, out.Err())
	if leaks := planted.FindAllString(out.Stdout, -1); len(leaks) > 0 || strings.Count(out.Stdout, `"name":"hiding"`) < 5 {
		t.Errorf("the snapshot lacks the objects, or holds credentials:\n%s", strings.Join(leaks, "\n"))
	}
	out = sb.Run(plugin, "", "snapshot", "--keep-values")
	if !strings.Contains(out.Stdout, `"motto":"planted`) || !strings.Contains(out.Stderr, "warning: --keep-values") {
		t.Errorf("--keep-values must keep values, and warn: status %d, %s", out.Code, out.Stderr)
	}
}
