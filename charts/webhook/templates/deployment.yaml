apiVersion: apps/v1
kind: Deployment
metadata:
  name: headroom
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "headroom.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels: {{- include "headroom.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "headroom.selectorLabels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: headroom
      enableServiceLinks: false
      {{- include "headroom.podBasics" . | nindent 6 }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "headroom.selectorLabels" . | nindent 14 }}
        {{- end }}
      containers:
        - name: webhook
          {{- include "headroom.containerBasics" . | nindent 10 }}
          args:
            - "--mode={{ .Values.mode }}"
            - "--controller={{ .Values.controller.enabled }}"
            - "--rewrite-ready={{ .Values.controller.rewriteReady }}"
            - "--leader-election-namespace={{ .Release.Namespace }}"
            {{- if or .Values.webhooks.helmReleases.namespaceSelector .Values.webhooks.excludedNamespaces }}
            - {{ printf "--helmrelease-namespaces=%s" (include "headroom.releaseNamespaces" . | fromYaml | toJson) | quote }}
            {{- end }}
            {{- with include "headroom.optionalFlags" . | trim }}
            {{- . | nindent 12 }}
            {{- end }}
          ports:
            - {name: https, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 3
            failureThreshold: 6
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tls, mountPath: /etc/headroom/tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: {{ .Values.tls.secretName | default "headroom-tls" | quote }}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: headroom
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "headroom.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "headroom.selectorLabels" . | nindent 6 }}
{{- end }}
