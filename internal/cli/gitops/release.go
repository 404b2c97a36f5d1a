package gitops

import (
	"fmt"
	"io"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/strvals"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

const longestReleaseName = 53

// HelmInstall is the arguments of `helm upgrade --install`.
type HelmInstall struct {
	Namespace, Name string
	ValuesFiles     []string
	Set             []string
}

// Release returns the HelmRelease that installs the same. Its fields are located in the values files.
func (h HelmInstall) Release(stdin io.Reader) (*manifest.Object, error) {
	if len(h.Name) > longestReleaseName || len(validation.IsDNS1123Subdomain(h.Name)) > 0 {
		return nil, fmt.Errorf("--release: %q is not a release name: use at most %d lower-case letters, digits, dots and hyphens", h.Name, longestReleaseName)
	}
	var merged *values.Tree
	at := &valuesOrigin{}
	for _, path := range h.ValuesFiles {
		name, data, err := manifest.ReadFile(path, stdin)
		if err != nil {
			return nil, err
		}
		parsed := &file{name: name}
		if parsed.nodes, err = manifest.ParseNodes(name, data); err != nil {
			return nil, err
		}
		for _, node := range parsed.nodes {
			layer, err := values.Parse(node.JSON)
			if err != nil {
				return nil, parsed.fault(node, "a values file %v", err)
			}
			merged, at.fragments = layer.Over(merged), append(at.fragments, fragment{node, wholeFile(parsed)})
		}
	}
	at.fromFiles = manifest.Node{JSON: merged.JSON()}
	for _, assignment := range h.Set {
		var err error
		if merged, err = merged.Edit(func(into map[string]any) error { return strvals.ParseInto(assignment, into) }); err != nil {
			key, _, _ := strings.Cut(assignment, "=")
			return nil, fmt.Errorf("--set %s: %w", key, err)
		}
	}
	at.merged = manifest.Node{JSON: merged.JSON()}
	release, err := manifest.From(helmv2.HelmRelease{
		TypeMeta:   metav1.TypeMeta{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: h.Namespace, Name: h.Name},
		Spec:       helmv2.HelmReleaseSpec{Values: &apiextensionsv1.JSON{Raw: merged.JSON()}},
	})
	if err == nil {
		release.Origin = at
	}
	return release, err
}

// A valuesOrigin finds a value in the last file that states it. One that --set gave, or that no file has, is in no file.
type valuesOrigin struct {
	fragments         []fragment
	fromFiles, merged manifest.Node
}

// Locate implements manifest.Origin.
func (o *valuesOrigin) Locate(field values.Path) (string, int) {
	if prefix := values.Keys("spec", "values"); len(field) >= len(prefix) && field[:len(prefix)].Equal(prefix) {
		field = field[len(prefix):]
	}
	if descend(o.merged, o.merged, field).same && !descend(o.fromFiles, o.merged, field).same {
		return "", 0
	}
	var best match
	var in fragment
	for _, candidate := range slices.Backward(o.fragments) {
		if found := descend(candidate.node, o.merged, field); found.depth > best.depth {
			best, in = found, candidate
		}
	}
	if best.depth == 0 {
		return "", 0
	}
	return in.place(best.line)
}
