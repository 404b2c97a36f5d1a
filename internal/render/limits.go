package render

import (
	"fmt"
	"time"
)

// The limits below are listed in docs/limits.md.
const (
	mebibyte = 1 << 20

	// MaxArchiveBytes is the size of the largest chart archive that Load accepts.
	MaxArchiveBytes  = 16 * mebibyte
	maxExpandedBytes = 64 * mebibyte
	maxFiles         = 20_000
	maxPathBytes     = 1024
	maxArchiveDepth  = 8
	// maxYAMLBytes is for what the server parses itself, which takes a hundred times as much memory.
	maxYAMLBytes   = mebibyte
	maxValuesBytes = 4 * mebibyte

	maxOutputBytes = 16 * mebibyte
	maxObjects     = 10_000
	maxLookups     = 1000
	maxKeyBytes    = 256
	maxViolations  = 100
	maxErrorBytes  = 16 << 10
	// maxIncludeDepth is Helm's own limit, so a chart that passes it fails in Flux too.
	maxIncludeDepth = 1000
	maxTplDepth     = 100

	defaultWorkers     = 4
	defaultMemoryBytes = 256 * mebibyte
	defaultTimeout     = 10 * time.Second
)

func size(bytes int64) string { return fmt.Sprintf("%dMi", bytes/mebibyte) }

func outOfMemory(limit int64) *LimitError {
	return &LimitError{Limit: "memory", Message: "rendering needed more than " + size(limit) + " of memory"}
}

func tooMuchOutput() *LimitError {
	return &LimitError{Limit: "output", Message: "the chart rendered more than " + size(maxOutputBytes)}
}

func overloaded() *LimitError {
	return &LimitError{Limit: "overload", Message: "too many renderings were waiting"}
}
