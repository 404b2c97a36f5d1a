{{- $limits := include "vllm.limits" . | fromYaml }}
{{- if .Values.gpuEnabled }}
{{- $_ := set $limits "nvidia.com/gpu" .Values.gpus }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "vllm.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  # A second copy of a model rarely fits beside the first.
  strategy:
    type: Recreate
  selector:
    matchLabels: {{- include "vllm.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "vllm.labels" . | nindent 8 }}
    spec:
      initContainers:
        {{- $checks := list
          (dict "memory" "1Gi" "container" "vllm" "message" "Raise resources.memory.")
          (dict "writable" "/models" "message" "Choose a storage.storageClass whose volumes can be written.") }}
        {{- $mounts := list (dict "name" "models" "mountPath" "/models") }}
        {{- include "headroom.preflight" (dict "checks" $checks "volumeMounts" $mounts) | nindent 8 }}
      containers:
        - name: vllm
          image: {{ .Values.image | quote }}
          args: [--model, {{ .Values.model | quote }}, --download-dir, /models]
          ports:
            - {name: http, containerPort: 8000}
          readinessProbe:
            httpGet: {path: /health, port: http}
          resources: {{- include "vllm.resources" (list $limits $) | nindent 12 }}
          volumeMounts:
            - {name: models, mountPath: /models}
      volumes:
        - name: models
          persistentVolumeClaim:
            claimName: {{ .Release.Name }}-models
