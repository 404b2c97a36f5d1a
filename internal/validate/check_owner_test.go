package validate_test

import (
	"testing"

	"github.com/headroom-k8s/headroom/internal/validate"
)

func TestOwnership(t *testing.T) {
	const port = "ports: [{port: 80}]"
	of := func(release, namespace string) docs {
		return docs{service("web, annotations: {meta.helm.sh/release-name: "+release+", meta.helm.sh/release-namespace: "+namespace+"}", port)}
	}
	refused := func(whose string) string {
		return "never ObjectOwned: Service web would be refused: Service web exists and " + whose +
			", and disableTakeOwnership keeps Flux from adopting it. | Give it another name, or remove the existing one."
	}
	order, careful := docs{service("web", port)}, &validate.Release{Name: "app", Namespace: "a"}
	run(t, []scenario{
		{name: "another release's", live: of("first", "a"), order: order, release: careful, want: refused("belongs to release first")},
		{name: "another tenant's", live: of("first", "b"), order: order, release: careful, want: refused("belongs to another release")},
		{name: "made by hand", live: order, order: order, release: careful, want: refused("was not made by Helm")},
		{name: "its own", live: of("app", "a"), order: order, release: careful},
		{name: "adopted", live: of("first", "a"), order: order, release: &validate.Release{Name: "app", Namespace: "a", Adopts: true}},
	})
}
