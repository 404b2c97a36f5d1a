// The JSON that the plugin serves; the Go types are in internal/cli/web and api/v1alpha1.

type Tone = "good" | "warn" | "bad" | "plain";
type State = "Ready" | "Degraded" | "Unavailable" | "Missing";
type Child = Node | string | false | null | undefined | Child[];

interface Field { path: string; description?: string; choices?: string[] }
interface Kind { kind: string; spec: string; fields: Field[] }
interface Context {
  source: string; snapshot: boolean; namespace: string; allNamespaces: boolean; namespaces: string[];
  kinds: Kind[]; kindsProblem?: string;
}

interface Summary {
  kind: string; namespace: string; name: string; state: State; stuck: boolean; notReadySince: string;
  reason?: string; message?: string;
}
interface Listing { now: string; applications: Summary[]; note?: string }

interface Action { type: string; label: string; command: string }
interface Cause {
  reason: string; code: string; confidence: string; message: string; evidence: string[] | null;
  actions: Action[] | null; effects?: string[];
}
interface TreeNode { kind: string; name: string; state?: State; summary?: string; cause?: string; children?: TreeNode[] }
interface Moment { time: string; object: string; message: string }
interface ObjectEvent extends Moment { type: string; reason: string; count?: number }
interface Revision { version: number; chart: string; status: string; deployed?: string }
interface Release {
  name: string; ready?: { status: string; reason: string; message: string };
  progress?: string; helmLogs?: string; history?: Revision[];
}
interface Diagnosis extends Summary {
  causes: Cause[] | null; tree: TreeNode; timeline: Moment[] | null; events?: ObjectEvent[];
  release?: Release; notes?: string[];
}
interface Log { pod: string; container: string; previous: boolean; text: string; problem?: string }
interface Detail { now: string; diagnosis: Diagnosis; logs: Log[] }

interface Suggestion { field: string; value: string }
interface Finding { reason: string; code: string; severity: "warn" | "deny"; message: string; suggestion?: Suggestion }
interface Component {
  name: string; kind: string; count: number; each?: Record<string, string>; transient?: boolean; estimated?: boolean;
}
interface NodeFit {
  node: string; component: string; fit: "now" | "later" | "never"; why?: string;
  free?: Record<string, string>; allocatable?: Record<string, string>;
}
interface Fix { changes: { field: string; from: string; to: string }[] }
interface Result {
  verdict: "allow" | "warn" | "deny"; findings: Finding[] | null; audited?: Finding[]; components?: Component[];
  notCounted?: string[]; notes?: string[]; nodes?: NodeFit[]; fix?: Fix;
}
interface Part { role: "used" | "pending" | "order" | "freed"; label: string; amount: string; share: number }
interface Bar { quota: string; key: string; hard: string; left: string; over: boolean; limit: number; parts: Part[] }
interface Trouble { reason: string; message: string; remains: boolean }
interface More { fits: number; atLeast?: boolean; limitedBy: string }
interface Answer { result: Result; bars: Bar[]; manifest: string; fixedSpec?: string; trouble?: Trouble; more?: More }
interface Identity { namespace: string; kind: string; name: string }

interface Room { namespace?: string; largestPod: string; bars: Bar[] }
interface ClusterRoom extends Room { nodes: number; unavailable: number }
interface Capacity { cluster?: ClusterRoom; namespaces: Room[]; notes?: string[] }

/** How to follow an answer: `once` stops at the first good one, `body` is sent by POST, and `every` is in milliseconds. */
interface Following { signal: AbortSignal; once?: boolean; body?: object; every?: number }

/** What a page is given. Its signal aborts when the reader leaves. */
interface Visit { root: HTMLElement; context: Context; query: URLSearchParams; signal: AbortSignal }
