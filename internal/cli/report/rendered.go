package report

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/terminal"
	"github.com/headroom-k8s/headroom/internal/text"
)

// writeRendered prints each release's values and objects as YAML documents.
func writeRendered(out *bytes.Buffer, indent string, releases []v1alpha1.RenderedRelease) {
	document := func(comment string, data []byte) {
		converted, err := terminal.JSONToYAML(data)
		if err != nil {
			converted = data
		}
		writeIndented(out, indent, "---\n# "+text.OneLine(comment)+"\n"+strings.TrimSuffix(string(converted), "\n"))
	}
	for _, release := range releases {
		document(fmt.Sprintf("Values of release %s in %s, for chart %s", release.Name, release.Namespace, release.Chart), release.Values.Raw)
		for _, object := range release.Objects {
			document("Source: "+object.Template, object.Object.Raw)
		}
	}
}
