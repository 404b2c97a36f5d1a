package reason

// Faults of a pod that has no node.
var (
	PodUnschedulable = define(SchedulingFailed, "PodUnschedulable", "The scheduler found no node for a pod; its own message gives the count for each cause.")
	PodHostPortTaken = define(SchedulingFailed, "PodHostPortTaken", "Another pod holds a pod's host port on every node that would otherwise take it.")
	PodGated         = define(SchedulingFailed, "PodGated", "A scheduling gate holds a pod back.")
	PodNotConsidered = define(SchedulingFailed, "PodNotConsidered", "No scheduler has looked at a pod.")
	PodRejected      = define(SchedulingFailed, "PodRejected", "A node refused a pod that was assigned to it.")
)

// Faults of stored claims and their volumes.
var (
	ClaimClassMissing  = define(StorageNotAvailable, "ClaimClassMissing", "A pending claim names a StorageClass that does not exist.")
	ClaimWithoutVolume = define(StorageNotAvailable, "ClaimWithoutVolume", "No volume matches a pending claim, and nothing will make one.")
	ClaimMissing       = define(StorageNotAvailable, "ClaimMissing", "A pod mounts a claim that does not exist, or is being deleted.")
	ClaimPending       = define(StorageNotAvailable, "ClaimPending", "A claim stays pending, and its provisioner reports nothing.")
	ClaimUnused        = define(StorageNotAvailable, "ClaimUnused", "Helm waits for a claim that binds only once a pod mounts it, and no pod does.")
	ProvisioningFailed = define(StorageNotAvailable, "ProvisioningFailed", "The provisioner could not make a claim's volume.")
	StoragePoolFull    = define(StorageNotAvailable, "StoragePoolFull", "No node has enough free storage for a pod's new volumes.")
	VolumeLost         = define(StorageNotAvailable, "VolumeLost", "The volume behind a claim is gone.")
	VolumeAttachFailed = define(StorageNotAvailable, "VolumeAttachFailed", "A volume cannot be attached to its pod's node, often because another node still holds it.")
	VolumeMountFailed  = define(StorageNotAvailable, "VolumeMountFailed", "A volume cannot be mounted into its pod.")
	VolumeResizeFailed = define(StorageNotAvailable, "VolumeResizeFailed", "A volume could not be grown to its claim's size.")
	VolumeIOFailed     = define(StorageNotAvailable, "VolumeIOFailed", "An operator reports that reading or writing a volume fails, as for a virtual machine that this has paused.")
	VolumeFull         = define(StorageNotAvailable, "VolumeFull", "An operator reports that a volume has no space left.")
)

// Refusals of an object that Helm or a controller tried to create.
var (
	RefusedByQuota       = define(QuotaExceeded, "RefusedByQuota", "A ResourceQuota refused one of a stored application's objects.")
	RefusedWithoutLimits = define(QuotaExceeded, "RefusedWithoutLimits", "A ResourceQuota refused a pod that lacks a request or limit which the quota counts.")
	RefusedWithoutQuota  = define(QuotaExceeded, "RefusedWithoutQuota", "A pod's PriorityClass may be used only in a namespace that has a quota for it.")
	RefusedByLimitRange  = define(LimitRangeViolated, "RefusedByLimitRange", "A LimitRange refused one of a stored application's pods or claims.")
	RefusedByWebhook     = define(ValidationFailed, "RefusedByWebhook", "Another admission webhook or policy refused one of the application's objects.")
	RefusedByPodSecurity = define(ValidationFailed, "RefusedByPodSecurity", "A pod breaks its namespace's Pod Security level.")
	RefusedAsInvalid     = define(ValidationFailed, "RefusedAsInvalid", "The API server found one of the application's objects invalid.")
	RefusedBySchema      = define(ValidationFailed, "RefusedBySchema", "Helm found that a stored release's values break its chart's schema.")
	APIVersionNotServed  = define(ValidationFailed, "APIVersionNotServed", "The chart uses a version of one of Kubernetes' own APIs that the cluster does not serve.")
	ReleaseRecordRefused = define(ValidationFailed, "ReleaseRecordRefused", "Helm's record of the release does not fit in a Secret.")
	HelmRenderFailed     = define(ChartRenderFailed, "HelmRenderFailed", "Helm could not render a stored release's chart.")
)

// Faults of an image.
var (
	PullDenied        = define(ImagePullFailed, "PullDenied", "The registry wants credentials, or refused those given.")
	PullNotFound      = define(ImagePullFailed, "PullNotFound", "The registry has no such image or tag.")
	PullWrongPlatform = define(ImagePullFailed, "PullWrongPlatform", "The image is not built for the node's platform.")
	PullRateLimited   = define(ImagePullFailed, "PullRateLimited", "The registry is limiting the rate of pulls.")
	PullUnreachable   = define(ImagePullFailed, "PullUnreachable", "The node cannot reach the registry, or does not trust its certificate.")
	PullDiskFull      = define(ImagePullFailed, "PullDiskFull", "The node has no room to unpack the image.")
	PullFailed        = define(ImagePullFailed, "PullFailed", "The pull failed for another reason, or the reason was not recorded.")
	ImageNameInvalid  = define(ImagePullFailed, "ImageNameInvalid", "The image's name cannot be parsed.")
)

// Faults of a container that runs.
var (
	OOMKilled            = define(ContainerCrashing, "OOMKilled", "A container was killed for using more memory than its limit, or than its node had.")
	OOMKilledByDefault   = define(ContainerCrashing, "OOMKilledByDefault", "A container was killed at a memory limit that a LimitRange gave it.")
	ExitedWithError      = define(ContainerCrashing, "ExitedWithError", "A container ends with an exit code other than 0.")
	ExitedEarly          = define(ContainerCrashing, "ExitedEarly", "A container that should keep running ends with exit code 0.")
	StartFailed          = define(ContainerCrashing, "StartFailed", "A container cannot be created or started: a wrong command, user or hook.")
	ProbeKilled          = define(ContainerCrashing, "ProbeKilled", "A container is restarted because its liveness or startup probe fails.")
	PostStartFailed      = define(ContainerCrashing, "PostStartFailed", "A container is stopped because its postStart hook fails.")
	DiskFull             = define(ContainerCrashing, "DiskFull", "A container ends because a disk has no space left.")
	EvictedAtLimit       = define(ContainerCrashing, "EvictedAtLimit", "A pod was evicted for writing more than its own ephemeral storage limit.")
	JobFailed            = define(ContainerCrashing, "JobFailed", "A Job ran out of attempts, and its pods are gone.")
	InitExitedWithError  = define(InitContainerFailed, "InitExitedWithError", "An init container fails, or cannot be started.")
	InitOOMKilled        = define(InitContainerFailed, "InitOOMKilled", "An init container was killed for using too much memory.")
	InitNotFinished      = define(InitContainerFailed, "InitNotFinished", "An init container keeps running, so the pod's other containers do not start.")
	ReadinessProbeFailed = define(ReadinessFailing, "ReadinessProbeFailed", "A container runs, and its readiness probe fails.")
	StartupProbeFailed   = define(ReadinessFailing, "StartupProbeFailed", "A container runs, and its startup probe has not passed in the time it allows.")
	ReadinessGateClosed  = define(ReadinessFailing, "ReadinessGateClosed", "A pod's containers are ready, and one of its readiness gates is not.")
)

// Objects that something refers to and that are not there.
var (
	SecretMissing         = define(ConfigMissing, "SecretMissing", "A Secret that the application needs does not exist.")
	SecretNotIssued       = define(ConfigMissing, "SecretNotIssued", "A Secret does not exist because the object that makes it, such as a Certificate, is not ready.")
	ConfigMapMissing      = define(ConfigMissing, "ConfigMapMissing", "A ConfigMap that the application needs does not exist.")
	ConfigKeyMissing      = define(ConfigMissing, "ConfigKeyMissing", "A Secret or ConfigMap lacks a key that the application needs.")
	ServiceAccountMissing = define(ConfigMissing, "ServiceAccountMissing", "A pod's ServiceAccount does not exist.")
	PodClassMissing       = define(ConfigMissing, "PodClassMissing", "A pod's PriorityClass or RuntimeClass does not exist.")
	ValuesUnresolved      = define(ConfigMissing, "ValuesUnresolved", "Flux cannot read a Secret or ConfigMap that the release takes values from.")
)

// Things outside the application that it waits for.
var (
	ChartSourceNotReady = define(DependencyNotReady, "ChartSourceNotReady", "The release's chart source is missing or failing, or its archive cannot be loaded.")
	ReleaseNotReady     = define(DependencyNotReady, "ReleaseNotReady", "A release in dependsOn is missing or not ready.")
	DependencyCycle     = define(DependencyNotReady, "DependencyCycle", "Releases wait for each other through dependsOn.")
	KindNotServed       = define(DependencyNotReady, "KindNotServed", "The cluster does not serve a kind that the chart uses; its operator is not installed.")
	WebhookUnreachable  = define(DependencyNotReady, "WebhookUnreachable", "An admission webhook that must approve an object does not answer.")
	APIUnavailable      = define(DependencyNotReady, "APIUnavailable", "An API server that Helm needs does not answer.")
	LoadBalancerPending = define(DependencyNotReady, "LoadBalancerPending", "A LoadBalancer Service has no address.")
	IngressPending      = define(DependencyNotReady, "IngressPending", "No controller has given an Ingress an address.")
	OperatorNotReady    = define(DependencyNotReady, "OperatorNotReady", "An operator's object stays not ready, without an error.")
)

// Faults of a node.
var (
	NodeOffline       = define(NodeUnavailable, "NodeOffline", "A node that a pod runs on, or is tied to, has stopped reporting or is not ready.")
	NodeNotJoined     = define(NodeUnavailable, "NodeNotJoined", "A node or machine has not finished joining its cluster.")
	NodeEvicted       = define(NodeUnavailable, "NodeEvicted", "A node that was short of disk, memory or process IDs evicted a pod.")
	NodeUnderPressure = define(NodeUnavailable, "NodeUnderPressure", "The nodes that could take a pod are short of disk, memory or process IDs.")
	SandboxFailed     = define(NodeUnavailable, "SandboxFailed", "A node cannot set up a pod's sandbox or network.")
)

// Operations that failed, that nobody started, or that did not end.
var (
	HelmFailed        = define(OperationFailed, "HelmFailed", "A Helm action failed for a reason of its own, which the message quotes.")
	HookFailed        = define(OperationFailed, "HookFailed", "A Helm hook or test failed, and left no pod to look at.")
	FieldImmutable    = define(OperationFailed, "FieldImmutable", "An upgrade changes a field that cannot be changed.")
	OwnershipConflict = define(OperationFailed, "OwnershipConflict", "An object or field that the chart writes belongs to someone else.")
	ReleaseLocked     = define(OperationFailed, "ReleaseLocked", "Helm's record of the release is stuck after an interrupted or failed action.")
	HelmForbidden     = define(OperationFailed, "HelmForbidden", "The account that Flux installs the release as lacks a permission.")
	JobHeldBySidecar  = define(OperationFailed, "JobHeldBySidecar", "A Job has done its work, and a sidecar keeps its pod from ending.")
	CreateFailed      = define(OperationFailed, "CreateFailed", "A controller cannot create its pods, for a reason that the message quotes.")
	OperatorFailed    = define(OperationFailed, "OperatorFailed", "An operator reports an error on its object.")
	ReleaseSuspended  = define(NotReconciled, "ReleaseSuspended", "The release is suspended, so Flux applies nothing.")
	NeverReconciled   = define(NotReconciled, "NeverReconciled", "helm-controller has never looked at the release.")
	ChangeNotSeen     = define(NotReconciled, "ChangeNotSeen", "helm-controller has not looked at the release's latest change.")
	OperatorSilent    = define(NotReconciled, "OperatorSilent", "No operator has acted on one of the application's objects.")
	PodsNotCreated    = define(NotReconciled, "PodsNotCreated", "A workload lacks pods, and nothing says why.")
	ObjectMissing     = define(NotReconciled, "ObjectMissing", "An object that the release should have is not there.")
	DeletionBlocked   = define(NotReconciled, "DeletionBlocked", "An object is not deleted, usually because nothing removes its finalizer.")
	HelmTimedOut      = define(Timeout, "HelmTimedOut", "Helm gave up waiting, and nothing below the release shows why.")
	HelmOverdue       = define(Timeout, "HelmOverdue", "A Helm action has run past its own timeout without a result.")
	PodSlowToStart    = define(Timeout, "PodSlowToStart", "A pod has been starting for a long time, without an error.")
	JobTimedOut       = define(Timeout, "JobTimedOut", "A Job ran past its deadline.")
)
