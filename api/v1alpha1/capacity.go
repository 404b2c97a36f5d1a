package v1alpha1

// CapacityQuery asks how much room is left.
type CapacityQuery struct {
	// AllNamespaces asks about every namespace whose quotas the caller may list, not only the Review's.
	AllNamespaces bool `json:"allNamespaces,omitempty"`
}

// CapacityReport is what `kubectl headroom capacity -o json` prints. Amounts are exact Kubernetes quantities.
type CapacityReport struct {
	// Results has one entry for each order that was asked about.
	Results    []CapacityResult    `json:"results"`
	Namespaces []NamespaceCapacity `json:"namespaces"`
	// Cluster is for callers who may list nodes.
	Cluster *ClusterCapacity `json:"cluster,omitempty"`
	// Drain is set when nodes were left out.
	Drain *Drain `json:"drain,omitempty"`
	// Notes say what could not be read.
	Notes []string `json:"notes,omitempty"`
}

// CapacityResult says how many more applications like one order fit now.
type CapacityResult struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Fits      int64  `json:"fits"`
	// AtLeast is set when counting stopped before anything ran out.
	AtLeast bool `json:"atLeast,omitempty"`
	// LimitedBy is what runs out first: "limits.memory in quota tenant-quota", "cpu on the nodes".
	LimitedBy string `json:"limitedBy"`
	// Findings are those of the first such order.
	Findings []Finding `json:"findings,omitempty"`
	// NotCounted lists objects, as Kind/name, whose kind has no footprint rule.
	NotCounted []string `json:"notCounted,omitempty"`
}

// NamespaceCapacity is the room in one namespace.
type NamespaceCapacity struct {
	Namespace string `json:"namespace"`
	// Quotas has each key of each ResourceQuota.
	Quotas []Room `json:"quotas,omitempty"`
	// LargestPod is the CPU and memory that one more pod can have, as both request and limit.
	LargestPod map[string]string `json:"largestPod,omitempty"`
}

// ClusterCapacity is the room on the nodes that take new pods.
type ClusterCapacity struct {
	Nodes int64 `json:"nodes"`
	// Unavailable counts further nodes, which are cordoned or not ready.
	Unavailable int64  `json:"unavailable,omitempty"`
	Resources   []Room `json:"resources,omitempty"`
	// LargestPod is what is free on the untainted node with the most free memory.
	LargestPod map[string]string `json:"largestPod,omitempty"`
}

// Room is one key of one quota, or one resource summed over the nodes.
type Room struct {
	// Quota is empty for the nodes.
	Quota string `json:"quota,omitempty"`
	Key   string `json:"key"`
	// Hard is the quota's limit, or what is allocatable.
	Hard string `json:"hard"`
	Used string `json:"used"`
	// Pending is held by applications that do not run yet, or asked for by pods that wait for a node.
	Pending string `json:"pending"`
	// Left is negative when more is taken than there is.
	Left string `json:"left"`
}

// Drain says whether the pods of some nodes find room on the others.
type Drain struct {
	Nodes []string `json:"nodes"`
	// Possible is set when no pod is stranded.
	Possible bool `json:"possible"`
	// Moved counts the pods that found another node.
	Moved    int64         `json:"moved"`
	Stranded []StrandedPod `json:"stranded,omitempty"`
}

// StrandedPod is a pod that would not run again after a drain.
type StrandedPod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Why       string `json:"why"`
}
