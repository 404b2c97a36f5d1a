package footprint

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// describe writes a footprint a line per part, with resources as request/limit. A limit in
// parentheses is set only under a quota.
func describe(footprint *Footprint) string {
	var lines []string
	for _, set := range footprint.PodSets {
		line := fmt.Sprintf("%s × %d:", set.Component, set.Count)
		for _, container := range set.Template.Spec.InitContainers {
			line += " init " + describeContainer(container, set) + ";"
		}
		for _, container := range set.Template.Spec.Containers {
			line += " " + describeContainer(container, set) + ";"
		}
		for _, claim := range set.Claims {
			line += fmt.Sprintf(" claim %s %s;", claim.NameFormat, describeClaim(claim.Spec))
		}
		if affinity := set.Template.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
			for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
				line += " apart by " + term.TopologyKey + ";"
			}
		}
		if set.Lifetime == Bootstrap {
			line += " bootstrap;"
		}
		if set.Estimate != "" {
			line += " estimate;"
		}
		lines = append(lines, strings.TrimSuffix(line, ";"))
	}
	for _, claim := range footprint.Claims {
		lines = append(lines, fmt.Sprintf("claim %s %s", claim.Name, describeClaim(claim.Spec)))
	}
	services := map[corev1.ServiceType]int64{}
	for _, set := range footprint.Services {
		services[set.Spec.Type] += set.Count
	}
	if len(services) > 0 {
		lines = append(lines, "services "+strings.TrimPrefix(fmt.Sprint(services), "map"))
	}
	if invalid := describeInvalid(footprint); invalid != "" {
		lines = append(lines, invalid)
	}
	for _, failure := range footprint.Failed {
		lines = append(lines, "failed: "+failure.Cause)
	}
	return strings.Join(lines, "\n")
}

func describeContainer(container corev1.Container, set PodSet) string {
	line := container.Name
	if slices.Contains(set.EstimatedContainers, container.Name) {
		line += "?"
	}
	for _, name := range []corev1.ResourceName{"cpu", "memory", "hugepages-2Mi", "nvidia.com/gpu"} {
		request, requested := container.Resources.Requests[name]
		limit, limited := container.Resources.Limits[name]
		if byQuota, found := cmp.Or(set.Operator, &Operator{}).QuotaLimits[container.Name][name]; found && !limited {
			line += fmt.Sprintf(" %s=%s/(%s)", name, &request, &byQuota)
		} else if requested || limited {
			line += fmt.Sprintf(" %s=%s/%s", name, &request, &limit)
		}
	}
	return line
}

func describeClaim(spec corev1.PersistentVolumeClaimSpec) string {
	if spec.StorageClassName != nil {
		return spec.Resources.Requests.Storage().String() + " in " + *spec.StorageClassName
	}
	return spec.Resources.Requests.Storage().String()
}

// Each file holds cases of objects, each followed by "#= " lines with the footprint expected.
func TestOperators(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.yaml")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range strings.Split(string(data), "--- # ")[1:] {
			name, yaml, _ := strings.Cut(block, "\n")
			var want []string
			for line := range strings.Lines(yaml) {
				if expected, ok := strings.CutPrefix(line, "#= "); ok {
					want = append(want, strings.TrimSpace(expected))
				}
			}
			t.Run(name, func(t *testing.T) {
				if got := describe(new(Rules).Of(t.Context(), parse(t, yaml), nil)); got != strings.Join(want, "\n") {
					t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
				}
			})
		}
	}
}

func TestBuiltInRulesNameTheirSourceAndBearAnEmptySpec(t *testing.T) {
	for _, kind := range new(Rules).Kinds() {
		rule, err := new(Rules).find(kind)
		if err != nil {
			t.Errorf("%s: %v", kind, err)
			continue
		}
		equal(t, rule.kind, kind)
		if source := rule.spec.Source; source == nil || source.Repository == "" || source.Version == "" || len(source.Files) == 0 {
			t.Errorf("%s does not say what source it was read against", kind)
		}
		for _, spec := range []string{"", "spec: null", "spec: {}"} {
			got := new(Rules).Of(t.Context(), parse(t, fmt.Sprintf("apiVersion: %s/v1\nkind: %s\nmetadata: {name: a}\n%s", kind.Group, kind.Kind, spec)), nil)
			if len(got.Failed)+len(got.Invalid)+len(got.NotCounted) > 0 {
				t.Errorf("%s with %q:\n%s", kind, spec, describe(got))
			}
		}
	}
}

func renderedCharts(t testing.TB) map[string]string {
	files, _ := filepath.Glob("../../../shared/data/cozystack/rendered/*.yaml")
	if len(files) == 0 {
		t.Skip("no ../shared/data/cozystack/rendered")
	}
	charts := map[string]string{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		charts[filepath.Base(file)] = string(data)
	}
	return charts
}

func TestRenderedChartsAreCountedInFull(t *testing.T) {
	for name, yaml := range renderedCharts(t) {
		got := new(Rules).Of(t.Context(), parse(t, yaml), nil)
		t.Logf("%s\n%s", name, describe(got))
		if len(got.Failed)+len(got.Invalid)+len(got.NotCounted) > 0 || len(got.PodSets)+len(got.Claims) == 0 {
			t.Errorf("%s: not counted %v\n%s", name, got.NotCounted, describe(got))
		}
	}
}

func BenchmarkOf(b *testing.B) {
	for name, yaml := range renderedCharts(b) {
		objects := parse(b, yaml)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				new(Rules).Of(b.Context(), objects, nil)
			}
		})
	}
}
