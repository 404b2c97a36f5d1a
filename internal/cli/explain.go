package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/headroom-k8s/headroom/internal/reason"
)

func newExplain(s *session) *cobra.Command {
	var names []string
	for _, r := range reason.All() {
		names = append(names, string(r))
	}
	return &cobra.Command{
		Use:       "explain [REASON | CODE]",
		Short:     "Say what a reason means, what usually causes it and how to recover",
		Example:   "  kubectl headroom explain SchedulingFailed\n  kubectl headroom explain OOMKilled",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(_ *cobra.Command, args []string) error {
			page := reason.Index()
			if len(args) == 1 {
				found, ok := reason.Find(args[0])
				if !ok {
					return fmt.Errorf("there is no reason or code %q; kubectl headroom explain lists the reasons", args[0])
				}
				page = found.Text()
			}
			_, err := io.WriteString(s.Out, page)
			return err
		},
	}
}
