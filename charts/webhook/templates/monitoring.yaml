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
{{- $has := $.Capabilities.APIVersions }}
{{- if and .cozystackNamespace ($has.Has "cozystack.io/v1alpha1") ($has.Has "operator.victoriametrics.com/v1beta1") }}
---
# cozystack-api calls the webhook for applications, so only it can count the calls that fail, and
# Cozystack does not scrape it. Its Service has no labels to select, and a PodMonitor cannot send the
# agent's own token. This object stands beside the Secret that holds cozystack-api's authority.
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMPodScrape
metadata:
  name: headroom-cozystack-api
  namespace: {{ .cozystackNamespace | quote }}
  labels: {{- merge (deepCopy (.labels | default dict)) (include "headroom.labels" $ | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      app: cozystack-api
  podMetricsEndpoints:
    - port: https
      scheme: https
      interval: {{ .interval }}
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        serverName: cozystack-api
        ca:
          secret: {name: cozystack-api-cert, key: ca.crt}
      # Its other series have the names of kube-apiserver's, and would disturb the rules written for those.
      metricRelabelConfigs:
        - {action: keep, sourceLabels: [__name__], regex: apiserver_admission_webhook_fail_open_count}
{{- end }}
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
