# Tests put a made-up credential in the place of each MARK, and a long number in the place of each PIN_NUMBER.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: hiding
  labels: {note: MARK, MARK: a}
  annotations: {note: MARK, MARK: a, headroom.cozystack.io/bypass: MARK, kubectl.kubernetes.io/last-applied-configuration: '{"a": "MARK"}'}
spec:
  interval: 5m
  suspend: true
  chartRef: {kind: OCIRepository, name: hiding}
  valuesFrom: [{kind: ConfigMap, name: hiding}, {kind: ConfigMap, name: hiding, valuesKey: one, targetPath: motto}]
  postRenderers:
  - kustomize:
      patches: [{target: {kind: Deployment}, patch: '[{op: add, path: /spec/a, value: {name: A, value: MARK}}]'}]
  values:
    motto: MARK
    name: MARK
    hook: https://hooks.example/services/T0/MARK
    urls: ["postgres://app:MARK/x+y@db/app", "https://MARK@git.example/a.git", "app:MARK@tcp(db:3306)/app", "https://blob.example/a?sig=MARK"]
    config: "[s3]\naws_secret_access_key = MARK\n"
    users: {MARK: {password: MARK, code: PIN_NUMBER}, admin: PIN_NUMBER}
    credentials: {name: MARK, size: 3, port: MARK}
    extraFlags: [--password, MARK]
    settings: [{name: a, value: PIN_NUMBER}, {name: b, value: "PIN_NUMBER"}]
    resources: {limits: {password: PIN_NUMBER, memory: MARK, MARK: 1}}
    selector: MARK
    nodeSelector: {password: MARK, a: "user:MARK"}
    podAnnotations: {a: MARK}
    labels: {a: MARK}
    status: {reason: MARK}
    image: {repository: MARK, tag: MARK}
status:
  lastAttemptedConfigDigest: sha256:MARK
  conditions: [{type: Ready, status: "False", reason: InstallFailed, message: "cannot reach amqp://guest:MARK@mq: token MARK, code PIN_NUMBER", lastTransitionTime: "2026-01-01T00:00:00Z"}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hiding}
data: {values.yaml: "motto: MARK\ncode: PIN_NUMBER", one: MARK, run.sh: login MARK, MARK: a}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: hiding}
spec: {url: "oci://user:MARK@registry.example/chart", interval: 5m}
status: {url: "https://registry.example/?t=MARK"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hiding
  annotations: {nginx.ingress.kubernetes.io/configuration-snippet: 'proxy_set_header Authorization "Basic MARK";'}
spec:
  replicas: 0
  selector: {matchLabels: {app: hiding}}
  template:
    metadata: {labels: {app: hiding, note: MARK}, annotations: {checksum/config: MARK}}
    spec:
      volumes:
      - {name: a, csi: {driver: d.example, volumeAttributes: {a: MARK}}}
      - {name: b, flexVolume: {driver: d, options: {a: MARK}}}
      containers:
      - name: c
        image: user:MARK@registry.example/app
        command: [run, MARK]
        args: [MARK, "PIN_NUMBER"]
        env: [{name: A, value: MARK}, {name: B, value: "PIN_NUMBER"}]
        livenessProbe: {httpGet: {port: 80, path: "/health?t=MARK", httpHeaders: [{name: X, value: MARK}]}}
        readinessProbe: {exec: {command: [check, MARK]}}
        lifecycle: {preStop: {exec: {command: [MARK]}}}
---
apiVersion: v1
kind: Event
metadata: {name: hiding}
involvedObject: {kind: HelmRelease, name: hiding}
type: Warning
reason: UpgradeFailed
message: 'cannot patch "db": Invalid value: {"env":[{"name":"A","value":"MARK"}],"password":"MARK"} as MARK'
