package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

const deniedWords = " denied the request: "

// A step is a kubectl command. The demo fails unless it ends as the step says.
type step struct {
	title   string
	user    *sandbox.User
	before  func() error
	command string
	refused bool
	says    string
}

func (c *cluster) playDemo() error {
	// This tenant has no quota, so only the nodes limit it.
	roomy, err := c.AddTenant("tenant-roomy", "")
	if err != nil {
		return err
	}
	const apply = "apply -f examples/orders/"
	steps := []step{
		{title: "1. The tenant orders more memory than its quota has", user: c.tenant, command: apply + "vllm-16gi.yaml",
			refused: true, says: "spec.resources.memory (16Gi) exceeds tenant quota (8Gi available)"},
		{title: "2. A StorageClass is misspelt", user: c.tenant, command: apply + "database-misspelt-class.yaml",
			refused: true, says: "replicated"},
		{title: "3. The application requires a GPU, and no node has one", user: c.tenant, command: apply + "vllm-gpu.yaml",
			refused: true, says: "The model needs a GPU node."},
		{title: "4. A tenant without a quota orders more than any usable node holds", user: roomy, command: apply + "vllm-16gi.yaml",
			refused: true, says: lostQuorum},
		{title: "5. Nothing was stored", user: c.User, command: "get helmreleases --all-namespaces", says: "No resources found"},
		{title: "6. The first order again, at the suggested size", user: c.tenant, command: apply + "vllm-8gi.yaml", says: "created"},
		{user: c.tenant, before: func() error { return c.tenant.AwaitReady("VllmInference", "llama") },
			command: "get vllminferences,pods", says: "Running"},
	}
	for _, step := range steps {
		if err := step.play(); err != nil {
			return fmt.Errorf("kubectl %s: %w", step.command, err)
		}
	}
	fmt.Println("\nFour orders that could never run were refused at once, and the one that fits is running.")
	fmt.Println("`make sandbox` keeps this cluster up for your own orders.")
	return nil
}

func (s step) play() error {
	if s.title != "" {
		fmt.Printf("\n%s\n", styled("1", s.title))
	}
	if s.before != nil {
		if err := s.before(); err != nil {
			return err
		}
	}
	fmt.Printf("\n   %s\n", styled("36", "$ kubectl "+s.command))
	output := s.user.Kubectl("", strings.Fields(s.command)...)
	text := output.String()
	// kubectl's preamble gets a line of its own, so that Headroom's message stands out.
	if preamble, message, denied := strings.Cut(text, deniedWords); denied {
		text = styled("2", preamble+strings.TrimRight(deniedWords, " ")) + "\n\n" + message
	}
	for line := range strings.Lines(text) {
		fmt.Println(strings.TrimRight("   "+line, " \n"))
	}
	if refused := output.Code != 0; refused != s.refused {
		return fmt.Errorf("unexpected exit status %d", output.Code)
	}
	if !strings.Contains(output.String(), s.says) {
		return fmt.Errorf("expected it to say %q", s.says)
	}
	return nil
}

func styled(style, text string) string {
	if os.Getenv("NO_COLOR") != "" || !term.IsTerminal(int(os.Stdout.Fd())) {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}
