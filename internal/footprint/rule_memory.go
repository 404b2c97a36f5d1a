package footprint

import "github.com/headroom-k8s/headroom/internal/expression"

// These estimate the memory that a rule's results take outside CEL.
const (
	bytesPerValue = 64
	bytesPerMap   = 384
	// bytesPerTypedItem covers the largest item of a list in a pod spec, which is a container.
	bytesPerTypedItem = 512

	// bufferCopies is the memory that a growing buffer uses, as a multiple of its content's length.
	bufferCopies = 4
	// decodedCopies is the memory used to encode and decode JSON, as a multiple of its length.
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

// keep is like spend, for memory that the footprint retains. That memory is also limited across all objects.
func (e *evaluation) keep(bytes int64) bool {
	if *e.in.resultBytes+bytes > expression.MaxBytes {
		e.stop(expression.ErrMemory)
	}
	if e.spend(bytes) {
		*e.in.resultBytes += bytes
	}
	return e.err == nil
}
