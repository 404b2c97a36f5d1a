package doctor

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/version"
)

const (
	cozystackNamespace = "cozy-system"
	cozystackAPI       = "cozystack-api"
)

// webhooksOnCreate is the first release of Cozystack whose API calls webhooks when an application is created.
var webhooksOnCreate = version.MajorMinor(1, 5)

// checkCozystack reads the version from the API's image. A trial order would tell too, but Cozystack stores dry runs.
func checkCozystack(ctx context.Context, found *installation) Result {
	api, err := get[appsv1.Deployment](ctx, found.Reader, deploymentKind, cozystackNamespace, cozystackAPI)
	if errors.Is(err, errNotFound) {
		return ok("Cozystack's API does not run here. HelmReleases are judged in the namespaces that opt in.")
	} else if err != nil {
		return unknown(err)
	}
	for _, container := range api.Spec.Template.Spec.Containers {
		image, _, _ := strings.Cut(container.Image, "@")
		_, tag, _ := strings.Cut(path.Base(image), ":")
		running, err := version.ParseGeneric(tag)
		switch {
		case container.Name != cozystackAPI || err != nil:
		case running.AtLeast(webhooksOnCreate):
			return ok("Cozystack %s calls webhooks on create and on update.", tag)
		default:
			return Result{
				Status: Warn, Message: fmt.Sprintf("Cozystack %s calls no webhook on create, so a new application is judged only as its HelmRelease.", tag),
				Action: "Opt each tenant in: kubectl label namespace NAME headroom.cozystack.io/helmreleases=enabled",
			}
		}
	}
	return unknown(fmt.Errorf("the image of %s has no version for a tag, and before v%s it calls no webhook on create", cozystackAPI, webhooksOnCreate))
}
