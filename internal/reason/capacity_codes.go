package reason

// The codes of the checks against quotas, limit ranges, storage, nodes and requirements.
var (
	OverQuota         = define(QuotaExceeded, "OverQuota", "The order needs more than is left of a ResourceQuota.")
	QuotaBusy         = define(QuotaExceeded, "QuotaBusy", "The order fits its ResourceQuota once terminating pods and running Jobs have gone.")
	HookHasNoRoom     = define(QuotaExceeded, "HookHasNoRoom", "An update runs a Helm hook again, and the quota has no room for the hook's pod.")
	QuotaValueMissing = define(QuotaExceeded, "QuotaValueMissing", "A container lacks a request or limit that a ResourceQuota demands of every container.")
	QuotaBelowUse     = define(QuotaExceeded, "QuotaBelowUse", "The order lowers a ResourceQuota below what is in use. Running pods stay, but none that ends is replaced.")
	SurgeOverQuota    = define(QuotaExceeded, "SurgeOverQuota", "A rolling update must start a new pod before it stops an old one, and the quota has no room for it.")

	AboveLimitRange = define(LimitRangeViolated, "AboveLimitRange", "A container, pod or claim is above a LimitRange's maximum, or sets no limit where there is one.")
	BelowLimitRange = define(LimitRangeViolated, "BelowLimitRange", "A container, pod or claim is below a LimitRange's minimum.")
	RatioTooHigh    = define(LimitRangeViolated, "RatioTooHigh", "A limit is more times its request than a LimitRange allows.")
	DefaultConflict = define(LimitRangeViolated, "DefaultConflict", "A value that a LimitRange supplies makes the pod invalid, as a default limit below the request does.")

	PodInvalid = define(ValidationFailed, "PodInvalid", "The API server would refuse the pod, because its resources or its node selectors contradict each other.")

	OperatorRefuses = define(ValidationFailed, "OperatorRefuses", "The API server would store the object, and its operator would not act on it.")

	UnknownStorageClass = define(StorageNotAvailable, "UnknownStorageClass", "A claim names a StorageClass that does not exist, and no free volume matches it.")
	NoDefaultClass      = define(StorageNotAvailable, "NoDefaultClass", "A claim names no StorageClass, none is the default, and no free volume matches it.")
	NoFreeVolume        = define(StorageNotAvailable, "NoFreeVolume", "A claim can only bind to an existing volume, and no free one matches it.")
	VolumeTooLarge      = define(StorageNotAvailable, "VolumeTooLarge", "A claim is larger than the free space or the largest volume that its storage driver publishes.")
	ClaimShrinks        = define(StorageNotAvailable, "ClaimShrinks", "The order asks for less storage than an existing claim has.")
	ClaimCannotGrow     = define(StorageNotAvailable, "ClaimCannotGrow", "The order asks for more storage than an existing claim has, and its class cannot expand volumes.")
	ClaimCannotChange   = define(StorageNotAvailable, "ClaimCannotChange", "The order changes a claim, or a StatefulSet's claim template, in a way that Kubernetes does not allow in place.")
	ClaimNotOrdered     = define(StorageNotAvailable, "ClaimNotOrdered", "A pod mounts a claim that neither exists nor is part of the order.")
	ClaimForOnePod      = define(StorageNotAvailable, "ClaimForOnePod", "Several pods mount a ReadWriteOncePod claim.")
	ClaimHeldByOldPod   = define(StorageNotAvailable, "ClaimHeldByOldPod", "A rolling update starts a new pod before it stops an old one, and the old pod holds a claim that they cannot share.")
	ClaimNeverBinds     = define(StorageNotAvailable, "ClaimNeverBinds", "Helm waits for a claim that binds only once a pod uses it, and no pod of the release does so in time.")

	NoNodeFits         = define(SchedulingFailed, "NoNodeFits", "No node could take one of the pods, even if it were empty.")
	TooFewNodes        = define(SchedulingFailed, "TooFewNodes", "The nodes could take some of the pods but not all, even if they were empty.")
	NoRoomNow          = define(SchedulingFailed, "NoRoomNow", "The pods can be placed once other pods leave, cordons lift, passing taints clear or a node pool grows.")
	NoPackingFound     = define(SchedulingFailed, "NoPackingFound", "Headroom found no way to place all of the pods, and no proof that there is none.")
	SurgeHasNoNode     = define(SchedulingFailed, "SurgeHasNoNode", "A rolling update must start a new pod before it stops an old one, and no node has room for it.")
	TooManyVolumes     = define(SchedulingFailed, "TooManyVolumes", "The pods need more volumes than their storage driver attaches to the nodes.")
	UnknownDeviceClass = define(SchedulingFailed, "UnknownDeviceClass", "A pod claims a device of a DeviceClass that does not exist.")
	UnknownPodClass    = define(SchedulingFailed, "UnknownPodClass", "A pod names a RuntimeClass or PriorityClass that was not found.")

	RequiredNodesMissing = define(RequirementsNotMet, "RequiredNodesMissing", "Too few nodes have the resources and labels that the application requires.")
	RequiredClassMissing = define(RequirementsNotMet, "RequiredClassMissing", "A StorageClass that the application requires does not exist.")
	RequiredAPIMissing   = define(RequirementsNotMet, "RequiredAPIMissing", "An API that the application requires is not served.")
	BelowRequiredMinimum = define(RequirementsNotMet, "BelowRequiredMinimum", "The application's largest container is given less than its declared minimum.")

	ClusterPartUnknown = define(Unchecked, "ClusterPartUnknown", "A check was skipped because Headroom has not seen the objects that it needs, such as the nodes.")
)
