package expression

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

const (
	// MaxBytes is the memory that one Budget may spend.
	MaxBytes = 32 << 20
	// At most maxLargeBudgets Budgets may spend more than smallBytes at once; others wait. That bounds
	// the memory of the whole process, while ordinary expressions never wait.
	smallBytes      = 256 << 10
	maxLargeBudgets = 2
	// Closing a Budget that used more than collectBytes forces a garbage collection. Otherwise the
	// garbage of several large Budgets would accumulate.
	collectBytes = MaxBytes / 4

	maxTime = 10 * time.Second
)

var (
	// ErrMemory is the error of a step that would take a Budget past MaxBytes.
	ErrMemory = fmt.Errorf("it exceeds the CEL memory limit of %dMi", MaxBytes>>20)
	errTime   = fmt.Errorf("it exceeds the CEL time limit of %s", maxTime)

	largeBudgets = make(chan struct{}, maxLargeBudgets)
)

// Budget is the memory and time of one or more evaluations on one goroutine. Bytes are estimated
// before they are allocated. After its first error, a Budget refuses everything.
//
// Evaluations that nest must share a Budget, or the inner one could wait for the outer one.
type Budget struct {
	ctx    context.Context
	cancel context.CancelFunc
	spent  int64
	peak   int64
	large  bool
	err    error
}

// NewBudget returns a Budget that the caller must close.
func NewBudget(ctx context.Context) *Budget {
	b := &Budget{}
	b.ctx, b.cancel = context.WithTimeoutCause(ctx, maxTime, errTime)
	return b
}

// Close releases the Budget, so that a large Budget that is waiting can proceed.
func (b *Budget) Close() {
	b.cancel()
	if b.large {
		if b.large = false; b.peak > collectBytes {
			runtime.GC()
		}
		<-largeBudgets
	}
}

// Spend charges for memory that the caller is about to allocate.
func (b *Budget) Spend(bytes int64) error {
	err := b.borrow(bytes)
	if err == nil {
		b.spent += bytes
	}
	return err
}

// borrow checks that a temporary allocation fits the Budget, without adding it to the amount spent.
func (b *Budget) borrow(bytes int64) error {
	if bytes <= MaxBytes-b.spent {
		b.peak = max(b.peak, b.spent+bytes)
	}
	switch {
	case b.err != nil, bytes <= smallBytes-b.spent:
	case bytes > MaxBytes-b.spent:
		b.err = ErrMemory
	case b.large:
		return b.interrupted()
	default:
		select {
		case largeBudgets <- struct{}{}:
			b.large = true
		case <-b.ctx.Done():
			return b.interrupted()
		}
	}
	return b.err
}

func (b *Budget) interrupted() error {
	if b.err == nil && b.ctx.Err() != nil {
		b.err = fmt.Errorf("operation interrupted: %w", context.Cause(b.ctx))
	}
	return b.err
}
