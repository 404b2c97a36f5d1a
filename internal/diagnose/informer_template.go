package diagnose

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/values"
)

// maxInformerBytes bounds an entry, before and after rendering.
const maxInformerBytes = 1024

// informerFunctions neither loop nor build strings, so that a template's cost is bounded by its length.
var informerFunctions = []string{"and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "index", "len", "default"}

// templateData is what an informer's template can read. The spec has both its CEL name and its Helm name.
type templateData map[string]any

func newTemplateData(definition *application.Definition, release *helmv2.HelmRelease) templateData {
	var tree *values.Tree
	if release.Spec.Values != nil {
		// If the values are not an object, the spec is left empty and its defaults apply.
		tree, _ = values.Parse(release.Spec.Values.Raw)
	}
	spec := definition.Schema().Default(tree).Native()
	return templateData{
		"spec": spec, "Values": spec, "name": release.Labels[ownership.ApplicationNameLabel], "namespace": release.Namespace,
		"Release": map[string]string{"Name": release.GetReleaseName(), "Namespace": release.GetReleaseNamespace()},
	}
}

func renderInformer(entry string, data templateData) (string, error) {
	if len(entry) > maxInformerBytes {
		return "", fmt.Errorf("it is longer than %d bytes", maxInformerBytes)
	}
	parsed, err := template.New("informer").Funcs(template.FuncMap{"default": orDefault}).Parse(entry)
	if err != nil {
		return "", err
	}
	if err := checkBounded(parsed.Root); err != nil {
		return "", err
	}
	var out boundedText
	if err := parsed.Execute(&out, data); err != nil {
		return "", err
	}
	if strings.Contains(out.String(), "<no value>") {
		return "", errors.New("it prints a field that the spec does not have")
	}
	return strings.TrimSpace(out.String()), nil
}

func orDefault(fallback, value any) any {
	if set, _ := template.IsTrue(value); set {
		return value
	}
	return fallback
}

func checkBounded(node parse.Node) error {
	var below []parse.Node
	switch node := node.(type) {
	case *parse.RangeNode, *parse.TemplateNode:
		return errors.New("range and template are not allowed")
	case *parse.IdentifierNode:
		if !slices.Contains(informerFunctions, node.Ident) {
			return fmt.Errorf("function %s is not allowed", node.Ident)
		}
	case *parse.ListNode:
		if node != nil {
			below = node.Nodes
		}
	case *parse.ActionNode:
		below = []parse.Node{node.Pipe}
	case *parse.IfNode:
		below = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.WithNode:
		below = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.ChainNode:
		below = []parse.Node{node.Node}
	case *parse.CommandNode:
		below = node.Args
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			below = append(below, command)
		}
	}
	for _, child := range below {
		if err := checkBounded(child); err != nil {
			return err
		}
	}
	return nil
}

type boundedText struct{ strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.Len()+len(p) > maxInformerBytes {
		return 0, fmt.Errorf("it renders more than %d bytes", maxInformerBytes)
	}
	return b.Builder.Write(p)
}
