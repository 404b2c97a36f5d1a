package reason

import (
	"cmp"
	"slices"
	"strings"
)

// All lists the reasons, in the catalogue's order.
func All() []Reason {
	return []Reason{
		SchedulingFailed, StorageNotAvailable, QuotaExceeded, LimitRangeViolated, RequirementsNotMet,
		ValidationFailed, ChartRenderFailed, ImagePullFailed, ContainerCrashing, InitContainerFailed,
		ReadinessFailing, ConfigMissing, DependencyNotReady, NodeUnavailable, OperationFailed,
		NotReconciled, Timeout, Unchecked,
	}
}

// Codes lists a reason's codes by name.
func (r Reason) Codes() []Code {
	own := slices.DeleteFunc(slices.Clone(codes), func(c Code) bool { return c.reason != r })
	slices.SortFunc(own, func(a, b Code) int { return cmp.Compare(a.name, b.name) })
	return own
}

// Find looks a reason up by its name or by the name of one of its codes, ignoring case.
func Find(name string) (Reason, bool) {
	for _, r := range All() {
		if strings.EqualFold(string(r), name) {
			return r, true
		}
	}
	for _, code := range codes {
		if strings.EqualFold(code.name, name) {
			return code.reason, true
		}
	}
	return "", false
}

// ExplainCommand returns the command that prints a reason's entry in the catalogue.
func ExplainCommand(r Reason) string { return "kubectl headroom explain " + string(r) }

// Pointer returns the last line of a message, which tells the reader how to look the reason up.
func Pointer(r Reason) string { return "More: " + ExplainCommand(r) }
