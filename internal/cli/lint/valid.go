package lint

import (
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
)

// validityCodes are the faults of rendered objects that a chart can have on an empty cluster.
var validityCodes = []reason.Code{
	reason.ObjectInvalid, reason.GivenTwice, reason.NotServed, reason.CustomResourceInvalid, reason.PodSecurityViolated,
	reason.RunsAsRoot, reason.NodePortTaken, reason.ReleaseTooLarge, reason.UnknownField, reason.MadeTooLate,
}

func isOfValidity(f v1alpha1.Finding) bool {
	return slices.ContainsFunc(validityCodes, func(code reason.Code) bool { return code.String() == f.Code })
}

func templatesOf(output *render.Output) map[string]string {
	templates := make(map[string]string, len(output.Objects))
	for i, object := range output.Objects {
		templates[object.String()] = output.Templates[i]
	}
	return templates
}
