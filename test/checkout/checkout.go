// Package checkout turns a clone of Cozystack, named by COZYSTACK_CHECKOUT, into the objects and
// charts of a cluster that runs it. Tests and benchmarks that use it skip without one.
package checkout

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
)

const artifactURL = "http://charts.invalid/"

// Checkout is a clone of Cozystack. It implements preflight.Charts.
type Checkout struct {
	Dir string
	// Applications are in the order of their kinds.
	Applications []Application
	// Platform holds the definitions, an ExternalArtifact for every package, and the instance types.
	Platform []*manifest.Object

	charts map[string]func() (*render.Chart, error)
}

// Application is one kind of the catalogue.
type Application struct {
	Kind, Prefix string
	// ChartDir is the chart's directory, in which the library is a symbolic link.
	ChartDir string
}

var shared = sync.OnceValues(func() (*Checkout, error) { return read(os.Getenv("COZYSTACK_CHECKOUT")) })

// Load reads the checkout, once for each process.
func Load(tb testing.TB) *Checkout {
	tb.Helper()
	if os.Getenv("COZYSTACK_CHECKOUT") == "" {
		tb.Skip("COZYSTACK_CHECKOUT does not name a clone of Cozystack")
	}
	checkout, err := shared()
	if err != nil {
		tb.Fatal(err)
	}
	return checkout
}

// Fetch packs the chart of one of the platform's artifacts when it is first asked for.
func (c *Checkout) Fetch(_ context.Context, url, _ string) (*render.Chart, error) {
	load, known := c.charts[strings.TrimPrefix(url, artifactURL)]
	if !known {
		return nil, fmt.Errorf("the checkout has no chart for %s", url)
	}
	return load()
}

func read(dir string) (*Checkout, error) {
	checkout := &Checkout{Dir: dir, charts: map[string]func() (*render.Chart, error){}}
	chartDirs, err := checkout.addArtifacts()
	if err != nil {
		return nil, err
	}
	if err := checkout.addDefinitions(chartDirs); err != nil {
		return nil, err
	}
	instanceTypes, err := checkout.parse("system/kubevirt-instancetypes/templates/*.yaml")
	checkout.Platform = append(checkout.Platform, instanceTypes...)
	return checkout, err
}

type packageSource struct {
	Spec struct {
		Variants []struct {
			Name       string `json:"name"`
			Components []struct {
				Name string `json:"name"`
				Path string `json:"path"`
			} `json:"components"`
		} `json:"variants"`
	} `json:"spec"`
}

const artifactFormat = `{"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "ExternalArtifact",
	"metadata": {"name": %q, "namespace": "cozy-system"}, "status": {"artifact": {"url": %q, "digest": "sha256:%x"}}}`

// addArtifacts names each component as Cozystack's operator does, and returns the charts' directories.
func (c *Checkout) addArtifacts() (map[string]string, error) {
	sources, err := c.parse("core/platform/sources/*.yaml")
	if err != nil {
		return nil, err
	}
	chartDirs := map[string]string{}
	for _, object := range sources {
		source, err := manifest.Decode[packageSource](object)
		if err != nil {
			return nil, err
		}
		for _, variant := range source.Spec.Variants {
			for _, component := range variant.Components {
				name := strings.ReplaceAll(object.Meta.Name+"-"+variant.Name+"-"+component.Name, ".", "-")
				artifact, err := manifest.FromJSON(fmt.Appendf(nil, artifactFormat, name, artifactURL+name, sha256.Sum256([]byte(name))))
				if err != nil {
					return nil, err
				}
				dir := filepath.Join(c.Dir, "packages", component.Path)
				chartDirs[name], c.Platform = dir, append(c.Platform, artifact)
				c.charts[name] = sync.OnceValues(func() (*render.Chart, error) { return chart.LoadPath(dir) })
			}
		}
	}
	return chartDirs, nil
}

type definition struct {
	Spec struct {
		Application struct {
			Kind string `json:"kind"`
		} `json:"application"`
		Release struct {
			Prefix   string `json:"prefix"`
			ChartRef struct {
				Name string `json:"name"`
			} `json:"chartRef"`
		} `json:"release"`
	} `json:"spec"`
}

func (c *Checkout) addDefinitions(chartDirs map[string]string) error {
	definitions, err := c.parse("system/*/cozyrds/*.yaml")
	if err != nil {
		return err
	}
	for _, object := range definitions {
		typed, err := manifest.Decode[definition](object)
		if err != nil {
			return err
		}
		release := typed.Spec.Release
		c.Applications = append(c.Applications, Application{typed.Spec.Application.Kind, release.Prefix, chartDirs[release.ChartRef.Name]})
	}
	slices.SortFunc(c.Applications, func(a, b Application) int { return strings.Compare(a.Kind, b.Kind) })
	c.Platform = append(c.Platform, definitions...)
	return nil
}

func (c *Checkout) parse(pattern string) ([]*manifest.Object, error) {
	files, _ := filepath.Glob(filepath.Join(c.Dir, "packages", pattern))
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no packages/%s", c.Dir, pattern)
	}
	var objects []*manifest.Object
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		parsed, err := manifest.Parse(file, data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		objects = append(objects, parsed...)
	}
	return objects, nil
}
