package reason

// Entry is what the catalogue says about a reason.
type Entry struct {
	Meaning string
	Causes  []string
	// Recovery lists the steps to take, in order. Commands are written in backquotes.
	Recovery []string
}

// Entry returns a reason's text.
func (r Reason) Entry() Entry { return entries[r] }

const recheck = "Follow it with `kubectl headroom diagnose KIND/NAME -n NAMESPACE --watch`."

var entries = map[Reason]Entry{
	SchedulingFailed: {
		Meaning: "No node can take one of the application's pods.",
		Causes: []string{
			"A pod asks for more memory, CPU or GPUs than any node has, or has free.",
			"The nodes that are large enough have a taint, or are cordoned.",
			"A selector, an affinity, a spread constraint, a host port or a volume rules out the rest.",
		},
		Recovery: []string{
			"Read the count of nodes for each cause, and the most that any node could give.",
			"Lower the resources or the replicas to fit, or ask an administrator to add a node or lift the taint.",
			"The scheduler tries again by itself. " + recheck,
		},
	},
	StorageNotAvailable: {
		Meaning: "A claim cannot get, keep, grow or mount its volume.",
		Causes: []string{
			"The storage class is misspelt, or none is named and there is no default.",
			"The pool has too little space, or too few nodes for the number of copies.",
			"The volume is still attached to another node.",
			"The order shrinks a claim, or grows one whose class cannot expand.",
		},
		Recovery: []string{
			"Read the provisioner's error in the message, and list the classes with `kubectl get storageclass`.",
			"Choose another class or size, or ask an administrator for more storage.",
			"A claim's class cannot be changed. Delete a claim that is still Pending, and so holds no data, to have it made anew.",
		},
	},
	QuotaExceeded: {
		Meaning: "A ResourceQuota has too little left, or demands a value that a container lacks.",
		Causes: []string{
			"Replicas, sidecars and hook Jobs together need more than the spec suggests.",
			"Other applications use the quota, or were admitted and are about to.",
			"A container has no limit, and the namespace has no LimitRange to give it one.",
		},
		Recovery: []string{
			"See what is left with `kubectl describe resourcequota -n NAMESPACE`.",
			"Take the suggested value, remove another application, or ask an administrator to raise the key that the message names.",
			"A controller that was refused for long tries again only every 17 minutes. A change to the application's pods is tried at once.",
		},
	},
	LimitRangeViolated: {
		Meaning: "A LimitRange refuses a pod or a claim.",
		Causes: []string{
			"A request, limit or size is above the range's maximum or below its minimum.",
			"A container has a request and no limit, and the range's default limit is lower than that request.",
		},
		Recovery: []string{
			"Read the range with `kubectl describe limitrange -n NAMESPACE`.",
			"Set both a request and a limit within it, or ask an administrator to widen it.",
		},
	},
	RequirementsNotMet: {
		Meaning: "The cluster or the spec lacks something that the application declares it needs.",
		Causes: []string{
			"No node has the GPU, memory or label that the application needs.",
			"A storage class or an API is not installed.",
			"The spec is below the application's minimum, or breaks one of its rules.",
		},
		Recovery: []string{
			"Turn off the feature that brings the requirement, or correct the value that the message names.",
			"Otherwise ask an administrator to provide what is missing, or to override the requirement in a HeadroomPolicy.",
		},
	},
	ValidationFailed: {
		Meaning: "A value is refused: by the chart's schema, by Kubernetes, or by another admission webhook.",
		Causes: []string{
			"A quantity is misspelt: 16GB for 16Gi, or 128m for 128Mi.",
			"A field has the wrong type, or a value that the schema does not list.",
			"A policy engine or the namespace's Pod Security level refuses an object that the chart makes.",
		},
		Recovery: []string{
			"Correct the field that the message names.",
			"Try the change with `kubectl headroom check -f FILE`, then apply it.",
			"Where another webhook refused, ask its owner what it accepts.",
		},
	},
	ChartRenderFailed: {
		Meaning: "The chart's templates fail on these values.",
		Causes: []string{
			"A required value is missing, or two values contradict each other.",
			"The chart looks up an object, such as a disk or an instance type, that does not exist.",
			"The chart has a bug.",
		},
		Recovery: []string{
			"Read the chart's own words at the end of the message.",
			"Set the value, or create the object, that it asks for.",
			"If the values are right, send the message to the chart's author.",
		},
	},
	ImagePullFailed: {
		Meaning: "A node cannot pull the image of a container or an init container.",
		Causes: []string{
			"The name or tag is wrong.",
			"The registry is private, and the pod's pull secret is missing or expired.",
			"The registry limits the rate of pulls, or the node cannot reach it.",
		},
		Recovery: []string{
			"Read the registry's answer in the message. Some registries answer \"denied\" for a name that does not exist.",
			"Correct the image, or the pull secret, in the application.",
			"The kubelet tries again within five minutes. " + recheck,
		},
	},
	ContainerCrashing: {
		Meaning: "A container, or a Job, starts and then ends or is killed.",
		Causes: []string{
			"It needs more memory than its limit, which may be a LimitRange's small default.",
			"It rejects its configuration, or cannot reach a service that it needs.",
			"A liveness probe kills it before it has started.",
			"Its disk is full.",
		},
		Recovery: []string{
			"Read the failed run's log with `kubectl logs POD -c CONTAINER --previous -n NAMESPACE`.",
			"Raise the memory or the volume's size, or correct the setting that the log names.",
			"A StatefulSet does not replace a pod that is not ready: after the change, delete that pod.",
		},
	},
	InitContainerFailed: {
		Meaning: "An init container fails, so the pod's other containers never start.",
		Causes: []string{
			"A preflight check found a prerequisite missing.",
			"A migration or a download failed.",
			"A database that it waits for is not up.",
		},
		Recovery: []string{
			"Read its termination message, and its log with `kubectl logs POD -c CONTAINER -n NAMESPACE`.",
			"Provide what it asks for. The kubelet runs it again within five minutes.",
		},
	},
	ReadinessFailing: {
		Meaning: "A container runs, and has stayed unready for longer than starting takes.",
		Causes: []string{
			"The probe has the wrong port or path.",
			"The program waits for a peer, a quorum or a database.",
			"It has too little CPU to answer in time, or needs a startup probe.",
		},
		Recovery: []string{
			"Read the probe's answer in the message, and the log with `kubectl logs POD -c CONTAINER -n NAMESPACE`.",
			"Repair what it waits for, or correct the probe.",
		},
	},
	ConfigMissing: {
		Meaning: "A Secret, ConfigMap or ServiceAccount that the application names does not exist, or lacks a key.",
		Causes: []string{
			"The name is misspelt, or the object is in another namespace.",
			"An operator that should make the object has not.",
		},
		Recovery: []string{
			"Create the object in the application's namespace, or name one that exists.",
			"Kubernetes tries again by itself. " + recheck,
		},
	},
	DependencyNotReady: {
		Meaning: "The application waits for something outside itself.",
		Causes: []string{
			"Its chart source, or a release in its dependsOn, is not ready.",
			"An operator or a webhook that it needs is not installed, or is down.",
			"The load balancer has no free address.",
		},
		Recovery: []string{
			"Repair what the message names first. For a release, start with `kubectl headroom diagnose helmrelease/NAME -n NAMESPACE`.",
			"Sources, operators and address pools are an administrator's. The application goes on by itself once they work.",
		},
	},
	NodeUnavailable: {
		Meaning: "The node that a pod runs on, or must run on, is down, not up yet, or short of something.",
		Causes: []string{
			"The machine is off, or its kubelet cannot reach the API server.",
			"A new node's network plugin has not started.",
			"The node ran short of disk or memory, and evicted the pod.",
		},
		Recovery: []string{
			"Ask an administrator to look at `kubectl get nodes` and `kubectl describe node NAME`.",
			"A Deployment's pods move by themselves after five minutes. A StatefulSet's stay until the node returns or is deleted.",
			"A pod with a local volume can only come back with its node.",
		},
	},
	OperationFailed: {
		Meaning: "Helm, a controller or an operator tried something, and reports an error of its own.",
		Causes: []string{
			"An upgrade changes a field that cannot change, or writes an object that someone else owns.",
			"A hook failed, or an action was interrupted.",
			"An operator cannot carry out its object's spec.",
		},
		Recovery: []string{
			"Read the quoted error. Helm's last log lines are in `kubectl headroom diagnose KIND/NAME -n NAMESPACE -o wide`.",
			"Undo the change that brought it, or correct what it names.",
			"If Flux has stopped retrying, run the retry command that the diagnosis gives.",
		},
	},
	NotReconciled: {
		Meaning: "Nothing has failed: the controller that should act is not acting.",
		Causes: []string{
			"The release is suspended.",
			"helm-controller or an operator is down, busy, or does not watch this namespace or shard.",
			"Someone deleted an object of the release.",
		},
		Recovery: []string{
			"Resume a suspended release with the command that the diagnosis gives, unless a restore is running.",
			"Otherwise ask an administrator to look at the controller that the message names.",
		},
	},
	Timeout: {
		Meaning: "Something has taken too long, and nothing shows why.",
		Causes: []string{
			"A large image or data set takes longer than the release's timeout.",
			"An operator's object never reports that it is ready.",
		},
		Recovery: []string{
			"Read what Flux waits for in the message, and look at that object with `kubectl describe`.",
			"If it is making progress, wait: a release that retries turns Ready on a later attempt.",
			"Otherwise ask an administrator to raise the release's timeout.",
		},
	},
	Unchecked: {
		Meaning: "Headroom could not judge some of an order. That is no fault of the order.",
		Causes: []string{
			"The chart could not be downloaded, or took too long to render.",
			"Headroom has just started, is overloaded, or lacks a permission.",
			"The chart needs a value or an object that Headroom does not read.",
		},
		Recovery: []string{
			"Read what was skipped, and try again with `kubectl headroom check -f FILE`.",
			"If it lasts, ask an administrator to look at Headroom's log and at the metric headroom_unchecked_total.",
		},
	},
}
