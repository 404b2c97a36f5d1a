# A plain Prometheus rule file. The chart puts its own namespace in place of the default one.
groups:
  - name: headroom
    rules:
      - alert: HeadroomDown
        expr: absent(up{job="headroom"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Headroom replica answers.
          description: >-
            Orders are admitted unchecked, and `kubectl headroom check` fails. Look at
            `kubectl describe pods -n cozy-headroom -l app.kubernetes.io/name=headroom`.
      # Each API server counts its own calls, and on Cozystack it is cozystack-api that calls for applications.
      # The counter first appears at 1, which increase() does not see; the second half does.
      - alert: HeadroomFailingOpen
        expr: |-
          sum by (name) (
            increase(apiserver_admission_webhook_fail_open_count{name=~".+\\.headroom\\.cozystack\\.io"}[10m]) > 0
            or (
              (apiserver_admission_webhook_fail_open_count{name=~".+\\.headroom\\.cozystack\\.io"} > 0
                unless apiserver_admission_webhook_fail_open_count offset 10m)
              and on (job, instance) (up offset 10m == 1)
            )
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The API server cannot reach Headroom.
          description: >-
            Requests to {{ $labels.name }} are admitted unchecked. Check the Service's endpoints, network
            policies, and the caBundle in `kubectl get validatingwebhookconfiguration headroom -o yaml`.
      - alert: HeadroomOrdersUnchecked
        expr: |-
          sum by (code) (rate(headroom_unchecked_total[15m]))
            / scalar(sum(rate(headroom_decisions_total[15m]))) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Headroom lets orders through without judging them.
          description: >-
            {{ $value | humanizePercentage }} of orders are Unchecked with the code {{ $labels.code }}.
            `kubectl headroom explain Unchecked` says what to do for each code.
      - alert: HeadroomSlow
        expr: histogram_quantile(0.99, sum by (entry, le) (rate(headroom_decision_duration_seconds_bucket[5m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Headroom keeps orders waiting.
          description: >-
            The slowest 1% of {{ $labels.entry }} decisions take over a second; at the deadline they go unchecked.
            If headroom_render_duration_seconds is high too, raise server.renderWorkers; else add CPU or replicas.
      - alert: HeadroomCacheStale
        expr: max by (kind) (headroom_cache_age_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Headroom decides on old data.
          description: >-
            Its watch of {{ $labels.kind }} has been broken for {{ $value | humanizeDuration }}. Look for a missing
            permission or an unreachable API server in `kubectl logs -n cozy-headroom deploy/headroom`.
      - alert: HeadroomCertificateExpiring
        expr: min(headroom_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Headroom's certificate has under a week left.
          description: >-
            Once it expires, orders are admitted unchecked. See why it is not renewed with
            `kubectl describe certificate headroom -n cozy-headroom`, or replace your own Secret; no restart is needed.
      - alert: HeadroomPanicking
        expr: sum(increase(headroom_panics_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Headroom has recovered from a bug.
          description: >-
            An order may have gone unchecked, or a Diagnosis may be out of date. Report the lines with "panicked"
            in `kubectl logs -n cozy-headroom -l app.kubernetes.io/component=server --tail=-1`.
      - alert: HeadroomApplicationStuck
        expr: max by (reason) (headroom_applications_stuck) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Applications are stuck.
          description: >-
            {{ $value }} stuck with {{ $labels.reason }}. `kubectl headroom diagnose -A` names them, and
            `kubectl headroom explain {{ $labels.reason }}` gives the recovery.
