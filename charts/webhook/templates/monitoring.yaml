{{- define "headroom.monitoringMetadata" -}}
{{- $root := index . 0 -}}
name: headroom
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- merge (deepCopy (index . 1 | default dict)) (include "headroom.labels" $root | fromYaml) | toYaml | nindent 2 }}
{{- end }}

{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "headroom.monitoringMetadata" (list $ .labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: headroom
  endpoints:
    - port: metrics
      interval: {{ .interval }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.alerts }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "headroom.monitoringMetadata" (list $ .labels) | nindent 2 }}
spec: {{- $.Files.Get "files/alerts.yaml" | replace "cozy-headroom" $.Release.Namespace | trim | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "headroom.monitoringMetadata" (list $ .labels) | nindent 2 }}
data:
  headroom.json: | {{- $.Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- with .instanceLabels }}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {{- include "headroom.monitoringMetadata" (list $ dict) | nindent 2 }}
spec:
  allowCrossNamespaceImport: true
  instanceSelector:
    matchLabels: {{- toYaml . | nindent 6 }}
  configMapRef: {name: headroom, key: headroom.json}
{{- end }}
{{- end }}
{{- end }}
