package reason

// Faults in an order's own values, and limits of Headroom's knowledge.
var (
	MalformedSpec    = define(ValidationFailed, "MalformedSpec", "The spec is not an object of values.")
	SchemaRefused    = define(ValidationFailed, "SchemaRefused", "The chart's values.schema.json refuses a value.")
	NotAQuantity     = define(ValidationFailed, "NotAQuantity", "A size does not parse as a Kubernetes quantity, such as 16GB.")
	MemoryInMillis   = define(ValidationFailed, "MemoryInMillis", "A memory limit is above 0 and under 1Mi, such as 128m for 128Mi.")
	FieldInvalid     = define(ValidationFailed, "FieldInvalid", "A field has the wrong type or sign, or a request is above its own limit.")
	TemplateFailed   = define(ChartRenderFailed, "TemplateFailed", "A template of the chart fails on these values.")
	ObjectAwaited    = define(ChartRenderFailed, "ObjectAwaited", "The chart fails without an object of the namespace that may be on its way.")
	RuleNotMet       = define(RequirementsNotMet, "RuleNotMet", "The spec breaks a rule that the application declares.")
	ChartUnavailable = define(Unchecked, "ChartUnavailable", "The chart could not be had, so only what the spec states outright was judged.")
	RenderStopped    = define(Unchecked, "RenderStopped", "Rendering was stopped at a limit of time, memory or size.")
	InputUnanswered  = define(Unchecked, "InputUnanswered", "The chart needs a lookup or a values source that Headroom could not answer.")
	InputTooLarge    = define(Unchecked, "InputTooLarge", "The request, or its nesting of values or releases, is past one of Headroom's limits.")
	UseUnknown       = define(Unchecked, "UseUnknown", "An object could not be read, or its footprint rule failed.")
	BadRequirements  = define(Unchecked, "BadRequirements", "The application's requirements do not parse, or an expression in them failed.")
	NotConfirmed     = define(Unchecked, "NotConfirmed", "A denial could not be confirmed by a live read, or the policies could not be read.")
	NotPermitted     = define(Unchecked, "NotPermitted", "The verdict would reveal something that the order's author may not read.")
	NotSynced        = define(Unchecked, "NotSynced", "Headroom has not finished reading the cluster.")
	Overloaded       = define(Unchecked, "Overloaded", "Headroom had too many orders at once, or ran out of time.")
	InternalError    = define(Unchecked, "InternalError", "Headroom failed; its log has the cause.")
)
