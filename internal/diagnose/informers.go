package diagnose

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/text"
)

const maxInformers = 64

var informerKinds = map[string]schema.GroupKind{
	"deployment": deploymentKind, "deployments": deploymentKind, "deploy": deploymentKind,
	"statefulset": statefulSetKind, "statefulsets": statefulSetKind, "sts": statefulSetKind,
	"daemonset": daemonSetKind, "daemonsets": daemonSetKind, "ds": daemonSetKind,
	"service": cluster.ServiceKind, "services": cluster.ServiceKind, "svc": cluster.ServiceKind,
	"ingress": ingressKind, "ingresses": ingressKind, "ing": ingressKind,
	"persistentvolumeclaim": cluster.ClaimKind, "persistentvolumeclaims": cluster.ClaimKind, "pvc": cluster.ClaimKind,
}

// statusInformers reads a definition's entries, from its spec or else its annotation.
func statusInformers(definition *application.Definition) ([]string, error) {
	source := []byte(definition.Spec.StatusInformers)
	if len(source) == 0 || string(source) == "null" {
		source = []byte(definition.Annotations[v1alpha1.StatusInformersAnnotation])
	}
	var entries []string
	if err := yaml.Unmarshal(source, &entries); err != nil {
		return nil, errors.New("they must be a list of strings, with templates in quotes")
	}
	if len(entries) > maxInformers {
		return nil, fmt.Errorf("there are %d, and the limit is %d", len(entries), maxInformers)
	}
	return entries, nil
}

// addInformed adds the objects that the definition's status informers name. An invalid entry is noted and skipped.
func addInformed(ctx context.Context, b *builder, definition *application.Definition) {
	entries, err := statusInformers(definition)
	if err != nil {
		b.note("The status informers of %s were ignored: %v.", definition.Kind(), err)
	}
	if len(entries) == 0 {
		return
	}
	data := newTemplateData(definition, b.root.release())
	for _, entry := range entries {
		rendered, err := renderInformer(entry, data)
		if err == nil && rendered == "" {
			continue
		}
		var at ownership.Ref
		if err == nil {
			at, err = parseInformer(rendered, b.root.Meta.Namespace)
		}
		if err != nil {
			b.note("Status informer %q was ignored: %s.", text.Truncate(entry, 120), text.Truncate(text.OneLine(err.Error()), 200))
			continue
		}
		inform(ctx, b, at)
	}
}

func inform(ctx context.Context, b *builder, at ownership.Ref) {
	graph := b.graph(ctx, at.Namespace, nil)
	if _, err := b.store.list(ctx, at.Kind, at.Namespace); err != nil {
		b.couldNotRead(at.Kind)
		return
	}
	if object := graph.Get(at); object != nil {
		b.addWithDependents(graph, b.root, object)
	} else {
		b.addAbsent(b.root, at)
	}
	b.informed = append(b.informed, b.items[at])
}

func parseInformer(entry, home string) (ownership.Ref, error) {
	parts := strings.Split(entry, "/")
	if len(parts) == 2 {
		parts = append([]string{home}, parts...)
	}
	if len(parts) != 3 || len(validation.IsDNS1123Label(parts[0])) > 0 || len(validation.IsDNS1123Subdomain(parts[2])) > 0 {
		return ownership.Ref{}, fmt.Errorf("%q is not [namespace/]type/name", entry)
	}
	kind, ok := informerKinds[strings.ToLower(parts[1])]
	if !ok {
		return ownership.Ref{}, fmt.Errorf("%q is not deployment, statefulset, daemonset, service, ingress or pvc", parts[1])
	}
	if !ownership.WithinTenant(home, parts[0]) {
		return ownership.Ref{}, fmt.Errorf("namespace %s is outside the tenant", parts[0])
	}
	return ownership.NewRef(kind, parts[0], parts[2]), nil
}
