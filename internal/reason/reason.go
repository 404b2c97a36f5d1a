// Package reason is the catalogue of everything that Headroom can say is wrong.
package reason

// Reason is the kind of a fault. Users' programs match on reasons, so none is ever renamed or removed.
type Reason string

// The reasons.
const (
	SchedulingFailed    Reason = "SchedulingFailed"
	StorageNotAvailable Reason = "StorageNotAvailable"
	QuotaExceeded       Reason = "QuotaExceeded"
	LimitRangeViolated  Reason = "LimitRangeViolated"
	RequirementsNotMet  Reason = "RequirementsNotMet"
	ValidationFailed    Reason = "ValidationFailed"
	ChartRenderFailed   Reason = "ChartRenderFailed"
	ImagePullFailed     Reason = "ImagePullFailed"
	ContainerCrashing   Reason = "ContainerCrashing"
	InitContainerFailed Reason = "InitContainerFailed"
	ReadinessFailing    Reason = "ReadinessFailing"
	ConfigMissing       Reason = "ConfigMissing"
	DependencyNotReady  Reason = "DependencyNotReady"
	NodeUnavailable     Reason = "NodeUnavailable"
	OperationFailed     Reason = "OperationFailed"
	NotReconciled       Reason = "NotReconciled"
	Timeout             Reason = "Timeout"
	Unchecked           Reason = "Unchecked"
)

// Code tells apart the faults that share a reason. Only this package can make one, so every
// code in use is in the catalogue.
type Code struct {
	reason  Reason
	name    string
	meaning string
}

// Reason is the reason that the code refines.
func (c Code) Reason() Reason { return c.reason }

// String is the code as reports spell it.
func (c Code) String() string { return c.name }

// Meaning is the sentence that explains the code in the catalogue.
func (c Code) Meaning() string { return c.meaning }

// Equal lets cmp compare codes.
func (c Code) Equal(other Code) bool { return c == other }

var codes []Code

func define(reason Reason, name, meaning string) Code {
	code := Code{reason: reason, name: name, meaning: meaning}
	codes = append(codes, code)
	return code
}
