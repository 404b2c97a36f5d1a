apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{- include "headroom.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- with .Values.webhooks.applications }}
  {{- if .enabled }}
  - name: applications.headroom.cozystack.io
    {{- include "headroom.entry" (list $ "/validate-application") | nindent 4 }}
    timeoutSeconds: {{ $.Values.webhooks.timeoutSeconds }}
    failurePolicy: {{ .failurePolicy }}
    # A real order holds quota in memory for a few seconds; a dry run does not.
    sideEffects: NoneOnDryRun
    namespaceSelector: {{- include "headroom.namespaceSelector" (list $ .namespaceSelector) | nindent 6 }}
    rules:
      - apiGroups: [apps.cozystack.io]
        apiVersions: ["*"]
        resources: ["*"]
        operations: [CREATE, UPDATE]
  {{- end }}
  {{- end }}
  {{- with .Values.webhooks.helmReleases }}
  {{- if .enabled }}
  - name: helmreleases.headroom.cozystack.io
    {{- include "headroom.entry" (list $ "/validate-helmrelease") | nindent 4 }}
    timeoutSeconds: {{ $.Values.webhooks.timeoutSeconds }}
    failurePolicy: {{ .failurePolicy }}
    sideEffects: NoneOnDryRun
    namespaceSelector: {{- include "headroom.releaseNamespaces" $ | nindent 6 }}
    rules:
      - apiGroups: [helm.toolkit.fluxcd.io]
        apiVersions: [v2]
        resources: [helmreleases]
        operations: [CREATE, UPDATE]
  {{- end }}
  {{- end }}
  - name: config.headroom.cozystack.io
    {{- include "headroom.entry" (list $ "/validate-config") | nindent 4 }}
    timeoutSeconds: {{ $.Values.webhooks.timeoutSeconds }}
    # A policy must stay editable during an outage. A broken one that slips in says so in its status.
    failurePolicy: Ignore
    sideEffects: None
    rules:
      - apiGroups: [headroom.cozystack.io]
        apiVersions: [v1alpha1]
        resources: [headroompolicies, footprintrules]
        operations: [CREATE, UPDATE]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{- include "headroom.webhookMetadata" . | nindent 2 }}
webhooks:
  - name: reviews.headroom.cozystack.io
    {{- include "headroom.entry" (list $ "/mutate-review") | nindent 4 }}
    # The most that Kubernetes allows: a Review may hold a whole repository.
    timeoutSeconds: 30
    # An outage must fail a pipeline's check, not pass it. Only Reviews come here.
    failurePolicy: Fail
    sideEffects: None
    rules:
      - apiGroups: [headroom.cozystack.io]
        apiVersions: [v1alpha1]
        resources: [reviews]
        operations: [CREATE]
