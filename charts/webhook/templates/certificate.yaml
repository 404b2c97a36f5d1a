{{- if not .Values.tls.secretName }}
{{- if not .Values.tls.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: headroom-self-signed
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "headroom.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
# A lasting authority keeps the caBundle valid while a renewed certificate reaches the pods.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: headroom-ca
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "headroom.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: headroom-ca
  secretName: headroom-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: headroom-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: headroom-ca
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "headroom.labels" . | nindent 4 }}
spec:
  ca:
    secretName: headroom-ca
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: headroom
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "headroom.labels" . | nindent 4 }}
spec:
  secretName: headroom-tls
  dnsNames:
    - headroom.{{ .Release.Namespace }}.svc
  duration: 2160h
  renewBefore: 720h
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  usages: [digital signature, server auth]
  issuerRef: {{- .Values.tls.issuerRef | default (dict "kind" "Issuer" "name" "headroom-ca") | toYaml | nindent 4 }}
{{- end }}
