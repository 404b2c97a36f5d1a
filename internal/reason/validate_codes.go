package reason

// The codes of the checks for what the API server or Helm would refuse.
var (
	ObjectInvalid         = define(ValidationFailed, "ObjectInvalid", "The API server would refuse an object, or the pods that a controller makes from it.")
	GivenTwice            = define(ValidationFailed, "GivenTwice", "A template gives a key twice, or a list holds two entries that server-side apply takes for one.")
	NotServed             = define(ValidationFailed, "NotServed", "The cluster does not serve an object's kind or API version, and nothing in the order installs it.")
	CustomResourceInvalid = define(ValidationFailed, "CustomResourceInvalid", "The schema or a CEL rule of its CustomResourceDefinition refuses an object.")
	ChangeForbidden       = define(ValidationFailed, "ChangeForbidden", "The order changes a field of an existing object that may not change.")
	PodSecurityViolated   = define(ValidationFailed, "PodSecurityViolated", "A pod breaks the Pod Security level that its namespace enforces.")
	RunsAsRoot            = define(ValidationFailed, "RunsAsRoot", "A container has user 0 under runAsNonRoot, so the kubelet would not start it.")
	NodePortTaken         = define(ValidationFailed, "NodePortTaken", "A Service asks for a node port that another has, or that is outside the usual range.")
	ObjectOwned           = define(ValidationFailed, "ObjectOwned", "An object exists and is not the release's, and the release does not take ownership.")
	ReleaseTooLarge       = define(ValidationFailed, "ReleaseTooLarge", "Helm's record of the release would not fit in a Secret.")
	UnknownField          = define(ValidationFailed, "UnknownField", "A field is not among those that its schema lists, and may be misspelt.")
	MadeTooLate           = define(ConfigMissing, "MadeTooLate", "A hook needs a ServiceAccount, ConfigMap, Secret or claim that only a later step makes.")
)
