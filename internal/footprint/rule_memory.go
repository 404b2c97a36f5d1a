package footprint

import "github.com/headroom-k8s/headroom/internal/expression"

// These estimate the memory that a rule's results take outside CEL.
const (
	bytesPerValue = 64
	bytesPerMap   = 384
	// bytesPerTypedItem covers the largest item of a list in a pod spec, which is a container.
	bytesPerTypedItem = 512

	// bufferCopies is the multiple of its text that a growing buffer takes.
	bufferCopies = 4
	// decodedCopies is the multiple of its text that JSON takes when it is encoded and decoded.
	decodedCopies = 16
)

// typedBytes estimates the memory of decoded JSON once it is a Kubernetes type.
func typedBytes(value any) int64 {
	size := expression.SizeOf(value)
	return size.Values*bytesPerValue + size.ListItems*bytesPerTypedItem + size.Text
}

// spend charges for memory before it is allocated, and says whether the evaluation may go on.
func (e *evaluation) spend(bytes int64) bool {
	e.stop(e.in.budget.Spend(bytes))
	return e.err == nil
}

// keep is spend for memory that stays in the footprint, which adds up over all of its objects.
func (e *evaluation) keep(bytes int64) bool {
	if *e.in.resultBytes+bytes > expression.MaxBytes {
		e.stop(expression.ErrMemory)
	}
	if e.spend(bytes) {
		*e.in.resultBytes += bytes
	}
	return e.err == nil
}
