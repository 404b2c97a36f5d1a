package preflight

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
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

// A read is a question that a rendering put to the cluster. The rendering holds while its answers do.
type read struct {
	objectKey
	answer answer
	digest [sha256.Size]byte
}

// A lookups answers and records the questions of one rendering.
type lookups struct {
	reader cluster.Reader
	kinds  []schema.GroupKind
	reads  []read
}

func (l *lookups) forChart(ctx context.Context, query render.Query) []byte {
	kind := schema.FromAPIVersionAndKind(query.APIVersion, query.Kind).GroupKind()
	data, _ := l.ask(ctx, read{objectKey: objectKey{kind, query.Namespace, query.Name}})
	return data
}

func (l *lookups) forRules(ctx context.Context) footprint.Resolver {
	return func(kind schema.GroupKind, namespace, name string) *manifest.Object {
		_, object := l.ask(ctx, read{objectKey: objectKey{kind, namespace, name}})
		return object
	}
}

func (l *lookups) ask(ctx context.Context, question read) ([]byte, *manifest.Object) {
	if len(l.reads) > maxLookups {
		return nil, nil
	}
	data, object := l.answer(ctx, &question)
	if len(l.reads) == maxLookups {
		question.answer, data, object = unanswered, nil, nil
	}
	if !slices.Contains(l.reads, question) {
		l.reads = append(l.reads, question)
	}
	return data, object
}

func (l *lookups) answer(ctx context.Context, question *read) (data []byte, object *manifest.Object) {
	question.answer, question.digest = unanswered, [sha256.Size]byte{}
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
	question.digest = sha256.Sum256(data)
	return data, object
}

func listOf(objects []*manifest.Object) []byte {
	items := make([][]byte, len(objects))
	for i, object := range objects {
		items[i] = object.JSON
	}
	return slices.Concat([]byte(`{"apiVersion":"v1","kind":"List","items":[`), bytes.Join(items, []byte(",")), []byte("]}"))
}

// stillHold asks earlier questions again.
func (l *lookups) stillHold(ctx context.Context, earlier []read) bool {
	for _, before := range earlier {
		now := before
		if l.answer(ctx, &now); now != before {
			return false
		}
	}
	return true
}

// choices lists the peers of a cluster-wide object that the chart looked up by this name, such as a
// VM's instance type, ordered by the largest amount in each one's spec.
func choices(ctx context.Context, reader cluster.Reader, reads []read, name string) []string {
	i := slices.IndexFunc(reads, func(r read) bool { return r.name == name && r.namespace == "" && r.answer == present })
	if i < 0 || name == "" {
		return nil
	}
	peers, _ := reader.List(ctx, reads[i].kind, "")
	sizes := map[string]float64{}
	var names []string
	for _, peer := range peers {
		tree, _ := values.Parse(peer.JSON)
		for _, leaf := range tree.Leaves() {
			if amount, ok := footprint.ParseQuantity(leaf.Text); ok && leaf.Path[0].Key == "spec" {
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
