package diagnose

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// addSecretMakers adds the objects beside an application that have yet to make a Secret that it lacks.
func addSecretMakers(ctx context.Context, b *builder) {
	for _, it := range slices.Collect(b.root.all()) {
		names := missingSecrets(it)
		if len(names) == 0 || !b.mayRead(it.Meta.Namespace) {
			continue
		}
		for _, kind := range secretMakerKinds {
			objects, _ := b.store.list(ctx, kind, it.Meta.Namespace)
			for _, object := range objects {
				maker := &item{Object: object, kind: kind}
				if slices.ContainsFunc(names, func(name string) bool { return makesSecret(maker, name) }) && readOperator(maker).state != operatorReady {
					addSecretMaker(ctx, b, it.nearestRelease(), maker)
				}
			}
		}
	}
}

func addSecretMaker(ctx context.Context, b *builder, release, maker *item) {
	kinds := secretMakerKinds
	if maker.kind == certificateKind {
		kinds = slices.Concat(kinds, issuanceKinds)
	}
	known := len(release.children)
	b.addWithDependents(b.graph(ctx, maker.Meta.Namespace, kinds), release, maker.Object)
	for _, added := range release.children[known:] {
		for it := range added.all() {
			it.external = true
		}
		markSuperseded(added)
		b.assess(added)
		addEvents(ctx, b, added)
	}
}

// missingSecrets names the Secrets that Flux or the kubelet could not find for a release or a pod.
func missingSecrets(it *item) (names []string) {
	var messages []string
	switch {
	case !it.notReady() || it.superseded:
	case it.ready != nil:
		messages = []string{it.ready.Message}
	case it.kind == cluster.PodKind:
		for _, c := range containersOf(it.pod()) {
			messages = append(messages, c.waiting().Message)
		}
		for _, e := range it.events {
			messages = append(messages, e.message)
		}
	}
	for _, message := range messages {
		if f := configFault("", message); f != nil && f.missingSecret != "" {
			names = append(names, f.missingSecret)
		}
	}
	return names
}
