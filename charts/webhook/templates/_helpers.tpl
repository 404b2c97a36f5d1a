{{/* Names are fixed: a cluster has one Headroom, and the docs' commands can be pasted as they are. */}}

{{- define "headroom.selectorLabels" -}}
app.kubernetes.io/name: headroom
app.kubernetes.io/component: server
{{- end }}

{{- define "headroom.labels" -}}
app.kubernetes.io/name: headroom
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | trunc 63 | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "headroom.image" -}}
{{- with .Values.image -}}
{{- if .digest }}{{ .repository }}@{{ .digest }}{{ else }}{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ end -}}
{{- end -}}
{{- end }}

{{/* The optional flags. Only null is unset: 0, false and an empty list are passed on. */}}
{{- define "headroom.optionalFlags" -}}
{{- $server := .Values.server }}
{{- range $flag, $value := dict
  "log-level" $server.logLevel
  "deadline" $server.deadline
  "max-in-flight" $server.maxInFlight
  "render-workers" $server.renderWorkers
  "render-memory" $server.renderMemory
  "lookup-kinds" $server.lookupKinds
  "max-nesting" $server.maxNesting
  "hold" $server.hold
  "flux-users" $server.fluxUsers
  "flux-default-service-account" $server.fluxDefaultServiceAccount
  "api-users" $server.apiUsers
  "judge-api-creates" $server.judgeAPICreates
  "shutdown-delay" $server.shutdownDelay
  "stuck-after" .Values.controller.stuckAfter }}
{{- if kindIs "slice" $value }}
- {{ printf "--%s=%s" $flag (join "," $value) | quote }}
{{- else if or (kindIs "string" $value) (kindIs "bool" $value) }}
- {{ printf "--%s=%v" $flag $value | quote }}
{{- else if not (kindIs "invalid" $value) }}
- {{ printf "--%s=%d" $flag (int64 $value) | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* What Pod Security's restricted level asks for, and the pull secrets. */}}
{{- define "headroom.podBasics" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "headroom.containerBasics" -}}
image: {{ include "headroom.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{- define "headroom.webhookMetadata" -}}
name: headroom
labels: {{- include "headroom.labels" . | nindent 2 }}
{{- if not .Values.tls.secretName }}
annotations:
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/headroom
{{- end }}
{{- end }}

{{/* What every webhook entry shares. Takes the root context and a path. */}}
{{- define "headroom.entry" -}}
{{- $root := index . 0 -}}
admissionReviewVersions: [v1]
clientConfig:
  {{- if $root.Values.tls.secretName }}
  caBundle: {{ required "tls.caBundle is needed with tls.secretName: the API server must know who signed the certificate" $root.Values.tls.caBundle | b64enc }}
  {{- end }}
  service:
    name: headroom
    namespace: {{ $root.Release.Namespace | quote }}
    path: {{ index . 1 }}
    port: 443
{{- end }}

{{/* A selector less the excluded namespaces. Takes the root context and the selector. */}}
{{- define "headroom.namespaceSelector" -}}
{{- $root := index . 0 }}
{{- $selector := deepCopy (index . 1 | default dict) }}
{{- $names := concat (list "kube-system" $root.Release.Namespace) ($root.Values.webhooks.excludedNamespaces | default list) | uniq }}
{{- $exclusion := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $names }}
{{- set $selector "matchExpressions" (prepend ($selector.matchExpressions | default list) $exclusion) | toYaml }}
{{- end }}

{{/* The namespaces whose plain HelmReleases are judged and diagnosed. */}}
{{- define "headroom.releaseNamespaces" -}}
{{- $optedIn := dict "matchLabels" (dict "headroom.cozystack.io/helmreleases" "enabled") }}
{{- include "headroom.namespaceSelector" (list . (.Values.webhooks.helmReleases.namespaceSelector | default $optedIn)) }}
{{- end }}
