package capacity_test

import (
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/capacity"
)

// outcome is a scenario that is asserted by its findings' outlooks and codes, and by a part of their text.
type outcome struct {
	name              string
	cluster, old, new docs
	adjust            func(*capacity.Order)
	want, says        string
}

func checkOutcomes(t *testing.T, outcomes []outcome) {
	for _, o := range outcomes {
		t.Run(o.name, func(t *testing.T) {
			order := capacity.Order{Namespace: namespace, New: o.new.footprint(), Old: o.old.footprint()}
			if o.adjust != nil {
				o.adjust(&order)
			}
			text := written(capacity.Check(t.Context(), o.cluster.view(), order))
			var heads []string
			for line := range strings.Lines(text) {
				if head, _, _ := strings.Cut(line, ":"); !strings.HasPrefix(line, " ") {
					heads = append(heads, head)
				}
			}
			if strings.Join(heads, ", ") != o.want || !strings.Contains(text, o.says) {
				t.Errorf("want %q that says %q, got:\n%s", o.want, o.says, text)
			}
		})
	}
}

// annotated adds annotations to an object that has none.
func annotated(doc, annotations string) string {
	return strings.Replace(doc, "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1)
}

func custom(apiVersion, kind, spec string) string {
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: app}, spec: {" + spec + "}}"
}

func labelledPod(name, labels, podSpec string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: " + name + ", labels: {" + labels + "}}, spec: {nodeName: big, " + podSpec + "}}"
}

func mounting(claim string) string {
	return "volumes: [{name: data, persistentVolumeClaim: {claimName: " + claim + "}}]"
}
