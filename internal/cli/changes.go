package cli

import (
	"context"
	"errors"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

// hasChanges says whether the question is whom a change to the cluster would hit.
func (c *checkCommand) hasChanges() bool {
	return len(c.withoutNodes) > 0 || (c.existing && len(c.files) > 0)
}

func (c *checkCommand) judgeChanges(ctx context.Context) (*v1alpha1.Report, error) {
	if !c.existing {
		return nil, errors.New("--without-node goes with --existing; for a new order, use capacity -f")
	}
	objects, err := manifest.Read(c.files, c.In)
	if err != nil {
		return nil, err
	}
	if len(c.files) > 0 && len(objects) == 0 {
		return nil, errors.New("nothing to try: the input has no objects")
	}
	local, err := c.localChecker(ctx)
	if err != nil {
		return nil, err
	}
	defer local.Close()
	namespace := c.namespace()
	if c.all {
		namespace = ""
	}
	return local.Changes(ctx, namespace, preflight.Changes{Objects: objects, Namespace: c.namespace(), WithoutNodes: c.withoutNodes})
}
