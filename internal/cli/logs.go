package cli

import (
	"io"
	"log"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"

	"github.com/headroom-k8s/headroom/internal/terminal"
)

// RedirectLogs escapes what libraries would write straight to standard error: the API server's
// warnings, client-go's log and Helm's. It changes global settings, so only main calls it.
func RedirectLogs(errOut io.Writer) {
	escaped := terminal.NewWriter(errOut)
	rest.SetDefaultWarningHandler(rest.NewWarningWriter(escaped, rest.WarningWriterOptions{Deduplicate: true}))
	klog.SetLogger(textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(escaped))))
	log.SetOutput(escaped)
}
