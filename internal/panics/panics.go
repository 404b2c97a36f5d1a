// Package panics keeps a bug in one task from ending the server, and admission with it.
package panics

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"k8s.io/klog/v2"
)

// ErrRecovered stands for a panic. It leaves out the panic's value, since errors may be shown to tenants.
var ErrRecovered = errors.New("a fault in Headroom; its log has the cause")

var count atomic.Uint64

// Recover stops a panic, logs it with its stack, counts it, and sets *err unless err is nil. It
// works only when deferred directly, and only for the goroutine that deferred it:
//
//	defer panics.Recover("diagnosis", &err)
func Recover(task string, err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	count.Add(1)
	klog.Background().Error(fmt.Errorf("%v", cause), task+" panicked", "stack", string(debug.Stack()))
	if err != nil {
		*err = ErrRecovered
	}
}

// Count is the number of panics that this process has recovered.
func Count() uint64 { return count.Load() }
