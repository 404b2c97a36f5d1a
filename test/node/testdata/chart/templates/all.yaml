apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: {{ .Values.selector | quote }} }
  template:
    metadata:
      labels: {app: {{ .Values.selector | quote }} }
    spec: {{ set .Values.pod "containers" (list .Values.container) | toJson }}
{{- range .Values.objects }}
---
{{ toYaml . }}
{{- end }}
