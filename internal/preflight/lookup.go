package preflight

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// DefaultLookupKinds are those whose lookups decide what Cozystack's charts render.
var DefaultLookupKinds = []schema.GroupKind{
	{Kind: "Namespace"},
	{Kind: "PersistentVolumeClaim"},
	{Kind: "Service"},
	{Group: "apps", Kind: "StatefulSet"},
	{Group: "storage.k8s.io", Kind: "StorageClass"},
	{Group: "cdi.kubevirt.io", Kind: "DataVolume"},
	{Group: "kubevirt.io", Kind: "VirtualMachine"},
	{Group: "instancetype.kubevirt.io", Kind: "VirtualMachineClusterInstancetype"},
	{Group: "instancetype.kubevirt.io", Kind: "VirtualMachineClusterPreference"},
	{Group: "cozystack.io", Kind: "Package"},
}

// maxLookups keeps a chart that looks up in a loop from flooding the API server.
const maxLookups = 256

type answer int

const (
	unanswered answer = iota
	absent
	present
)

// A lookup is a read that a chart or a rule made. A cached rendering is valid while its lookups get the same answers.
type lookup struct {
	objectKey
	answer   answer
	checksum [sha256.Size]byte
	byRule   bool
	// hidden has the names of the answer's fields that hold a snapshot's stand-in, with spaces between.
	hidden string
}

// A lookupRecorder answers and records the lookups of one rendering.
type lookupRecorder struct {
	reader cluster.Reader
	kinds  []schema.GroupKind
	// present and standIns are those of the answers and the placeholders that the chart is rendered with.
	present  string
	standIns bool
	made     []lookup
}

func (l *lookupRecorder) forChart(ctx context.Context, query render.Query) []byte {
	kind := schema.FromAPIVersionAndKind(query.APIVersion, query.Kind).GroupKind()
	data, object := l.ask(ctx, lookup{objectKey: objectKey{kind, query.Namespace, query.Name}})
	if object == nil && len(data) <= len(listOf(nil)) && slices.Contains(strings.Fields(l.present), kind.String()) {
		return []byte(render.AnyObject)
	}
	return data
}

func (l *lookupRecorder) forRules(ctx context.Context) footprint.Resolver {
	return func(kind schema.GroupKind, namespace, name string) *manifest.Object {
		_, object := l.ask(ctx, lookup{objectKey: objectKey{kind, namespace, name}, byRule: true})
		return object
	}
}

func (l *lookupRecorder) ask(ctx context.Context, question lookup) ([]byte, *manifest.Object) {
	if len(l.made) > maxLookups {
		return nil, nil
	}
	data, object := l.answer(ctx, &question)
	if len(l.made) == maxLookups {
		question.answer, data, object = unanswered, nil, nil
	}
	if !slices.Contains(l.made, question) {
		l.made = append(l.made, question)
	}
	return data, object
}

func (l *lookupRecorder) answer(ctx context.Context, question *lookup) (data []byte, object *manifest.Object) {
	question.answer, question.checksum = unanswered, [sha256.Size]byte{}
	if question.kind == cluster.SecretKind || !slices.Contains(l.kinds, question.kind) {
		return nil, nil
	}
	if question.name == "" {
		objects, err := l.reader.List(ctx, question.kind, question.namespace)
		if err != nil {
			return nil, nil
		}
		data, question.answer = listOf(objects), absent
		if len(objects) > 0 {
			question.answer = present
		}
	} else {
		var err error
		if object, err = l.reader.Get(ctx, question.kind, question.namespace, question.name); err != nil {
			return nil, nil
		}
		question.answer = absent
		if object != nil {
			data, question.answer = object.JSON, present
		}
	}
	if question.checksum = sha256.Sum256(data); l.standIns && !question.byRule {
		question.hidden = hiddenFields(data)
	}
	return data, object
}

// hiddenFields names each field that holds a stand-in, and the map or list that it is in.
func hiddenFields(data []byte) string {
	if !text.HasStandIn(string(data)) {
		return ""
	}
	var names []string
	tree, _ := values.Parse(data)
	for _, leaf := range tree.Leaves() {
		if text.HasStandIn(leaf.Text + leaf.Path.Last()) {
			names = append(names, leaf.Path.Last(), leaf.Path[:len(leaf.Path)-1].Last())
		}
	}
	return strings.Join(names, " ")
}

func listOf(objects []*manifest.Object) []byte {
	items := make([][]byte, len(objects))
	for i, object := range objects {
		items[i] = object.JSON
	}
	return slices.Concat([]byte(`{"apiVersion":"v1","kind":"List","items":[`), bytes.Join(items, []byte(",")), []byte("]}"))
}

// unchanged repeats earlier lookups and says whether every answer is the same.
func (l *lookupRecorder) unchanged(ctx context.Context, earlier []lookup) bool {
	for _, before := range earlier {
		now := before
		if l.answer(ctx, &now); now != before {
			return false
		}
	}
	return true
}

// choices lists alternatives to a cluster-scoped object that the chart looked up by name, such as a
// VM's instance type. They are the objects of its kind, ordered by the largest amount in each one's spec.
func choices(ctx context.Context, reader cluster.Reader, made []lookup, name string) []string {
	i := slices.IndexFunc(made, func(l lookup) bool { return l.name == name && l.namespace == "" && l.answer == present })
	if i < 0 || name == "" {
		return nil
	}
	peers, _ := reader.List(ctx, made[i].kind, "")
	sizes := map[string]float64{}
	var names []string
	for _, peer := range peers {
		tree, _ := values.Parse(peer.JSON)
		for _, leaf := range tree.Leaves() {
			if amount, ok := quantity.Parse(leaf.Text); ok && leaf.Path[0].Key == "spec" {
				sizes[peer.Meta.Name] = max(sizes[peer.Meta.Name], amount.AsApproximateFloat64())
			}
		}
		if sizes[peer.Meta.Name] > 0 {
			names = append(names, peer.Meta.Name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
	return names
}
