package catalogue

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/checkout"
)

var update = flag.Bool("update", false, "rewrite the table in docs/catalogue.md")

func TestDefaults(t *testing.T) {
	platform := checkout.Load(t)
	var rows []string
	for _, application := range platform.Applications {
		t.Run(application.Kind, func(t *testing.T) {
			order := application.Order(t, application.DefaultSpec())
			roomy, tiny := check(t, platform, checkout.RoomyQuota, order), check(t, platform, tinyQuota, order)
			requireAllowed(t, roomy)
			if takesRoom(roomy) {
				requireOverQuota(t, tiny)
			} else {
				requireAllowed(t, tiny)
			}
			rows = append(rows, row(application.Kind, roomy))
		})
	}
	if len(rows) == len(platform.Applications) {
		compareTable(t, strings.Join(rows, ""))
	}
}

func TestRenderedDefaults(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/data/cozystack/rendered/*.yaml")
	if len(files) == 0 {
		t.Skip("no ../shared/data/cozystack/rendered")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			objects := checkout.Parse(t, strings.ReplaceAll(string(data), "tenant-demo", checkout.Namespace))
			requireAllowed(t, check(t, nil, checkout.RoomyQuota, objects...))
			requireOverQuota(t, check(t, nil, tinyQuota, objects...))
		})
	}
}

func takesRoom(result v1alpha1.Result) bool {
	return slices.ContainsFunc(result.Components, func(component v1alpha1.Component) bool {
		return component.Kind != "Service" && component.Count > 0 && !component.Estimated
	})
}

// noise is the release's name before a component's, and a hash after it.
var noise = regexp.MustCompile(`^(.*-demo(-pool)?|computeplane-cluster)-|-demo$|-[0-9a-f]{6}$`)

func row(kind string, result v1alpha1.Result) string {
	var counted, estimated []string
	for _, component := range result.Components {
		name := noise.ReplaceAllString(component.Name, "")
		switch {
		case component.Estimated:
			estimated = append(estimated, name)
		case component.Kind == "Pod" && component.Transient:
			counted = append(counted, fmt.Sprintf("*%s*", name))
		case component.Kind == "Pod":
			counted = append(counted, fmt.Sprintf("%s × %d", name, component.Count))
		}
	}
	use := result.Footprint
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s |\n", kind, strings.Join(counted, ", "),
		use["limits.cpu"], use["limits.memory"], use["requests.storage"], strings.Join(estimated, ", "))
}

func compareTable(t *testing.T, rows string) {
	const path, rule = "../../docs/catalogue.md", "|---|---|---|---|---|---|\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), rule)
	published, after, _ := strings.Cut(rest, "\n\n")
	if *update {
		if err := os.WriteFile(path, []byte(before+rule+rows+"\n"+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(published+"\n", rows); diff != "" {
		t.Errorf("docs/catalogue.md differs from this checkout; rewrite it with -update:\n%s", diff)
	}
}
