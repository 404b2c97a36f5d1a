package render

import "fmt"

// The limits of this package and of those below it are listed in docs/limits.md.
const (
	// Mebibyte is the unit in which limits on bytes are stated.
	Mebibyte = 1 << 20
	// MaxValuesBytes is the size of the largest values that are rendered.
	MaxValuesBytes = 4 * Mebibyte
)

// FormatLimit writes a limit on bytes, such as 16Mi.
func FormatLimit(bytes int64) string { return fmt.Sprintf("%dMi", bytes/Mebibyte) }

// OutOfMemory is the error for a rendering that needs more than a worker's memory.
func OutOfMemory(limit int64) *LimitError {
	return &LimitError{Limit: "memory", Message: "rendering needed more than " + FormatLimit(limit) + " of memory"}
}
