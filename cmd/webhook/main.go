// Command webhook is Headroom's server: the admission webhook and the diagnosis controller.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/headroom-k8s/headroom/internal/render/worker"
	"github.com/headroom-k8s/headroom/internal/terminal"
	"github.com/headroom-k8s/headroom/internal/version"
)

func main() {
	worker.ServeIfWorker()
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	options, err := parseFlags(args, os.Stdout)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		return 2
	case options.version:
		fmt.Println(version.String())
		return 0
	}
	paceGC()
	log := newLogger(logLevels[options.logLevel])
	terminated, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	log.Info("starting", "version", version.String(), "mode", options.mode)
	if err := serve(terminated, options, log); err != nil {
		log.Error(err, "stopped")
		return 1
	}
	return 0
}

// newLogger does not sample: every decision gets its line.
func newLogger(level zapcore.Level) logr.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	log := zapr.NewLogger(zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.AddSync(terminal.NewWriter(os.Stderr)), level)))
	ctrllog.SetLogger(log)
	klog.SetLogger(log)
	return log
}
