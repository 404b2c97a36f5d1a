package cli

import (
	"cmp"
	"testing"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/headroom-k8s/headroom/test/reference"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	page := reference.Title("The plugin's commands", "their help") +
		"Every command also takes kubectl's connection flags, such as `--context`, `--kubeconfig` and `-n`.\n"
	kube := genericclioptions.NewConfigFlags(true)
	kube.ClusterName = nil
	for _, command := range newRoot(&session{kube: kube}).Commands() {
		page += "\n## " + command.Name() + "\n\n```\n" + command.UseLine() + "\n\n" + cmp.Or(command.Long, command.Short) + "\n```\n"
		if command.HasAvailableLocalFlags() {
			page += reference.Table("Flag", "Default", "Meaning")
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			name, byDefault := "--"+flag.Name, flag.DefValue
			if flag.Shorthand != "" {
				name = "-" + flag.Shorthand + ", " + name
			}
			if byDefault == "false" || byDefault == "[]" {
				byDefault = ""
			}
			page += reference.Row(reference.Code(name), reference.Code(byDefault), flag.Usage)
		})
	}
	reference.Check(t, "../../docs/reference/plugin.md", page)
}
