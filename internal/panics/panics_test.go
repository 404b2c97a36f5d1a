package panics

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"k8s.io/klog/v2"
)

func TestOnlyAPanicIsLoggedCountedAndReplaced(t *testing.T) {
	var log string
	klog.SetLogger(funcr.New(func(_, line string) { log += line }, funcr.Options{}))
	defer klog.ClearLogger()
	run := func(work func() error) (err error) {
		defer Recover("diagnosis", &err)
		return work()
	}
	before := Count()
	if err := run(func() error { return io.EOF }); !errors.Is(err, io.EOF) || Count() != before || log != "" {
		t.Errorf("an error became %v, with the log %q", err, log)
	}
	if err := run(func() error { panic("tenant-b") }); !errors.Is(err, ErrRecovered) || strings.Contains(err.Error(), "tenant-b") || Count() != before+1 {
		t.Errorf("a panic became %v, and was counted %d times", err, Count()-before)
	}
	for _, want := range []string{"diagnosis panicked", "tenant-b", "panics_test.go"} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %q: %s", want, log)
		}
	}
}
