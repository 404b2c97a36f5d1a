# For `promtool test rules`, beside alerts.yaml as the chart renders it for the namespace ops.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy installation is silent
    interval: 1m
    input_series:
      - {series: 'up{job="headroom",pod="a"}', values: 1x60}
      - {series: 'up{job="headroom",pod="b"}', values: 0x60}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="applications.headroom.cozystack.io"}', values: 3x60}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="other.example.com"}', values: 0+1x60}
      - {series: 'up{job="cozy-system/headroom-cozystack-api",instance="a"}', values: 1x60}
      - {series: 'apiserver_admission_webhook_fail_open_count{job="cozy-system/headroom-cozystack-api",instance="a",name="applications.headroom.cozystack.io"}', values: 3x60}
      - {series: headroom_panics_total, values: 0x60}
      - {series: 'headroom_decisions_total{verdict="allow"}', values: 0+100x60}
      - {series: 'headroom_unchecked_total{code="Deadline"}', values: 0+5x60}
      - {series: 'headroom_decision_duration_seconds_bucket{entry="application",le="1"}', values: 0+100x60}
      - {series: 'headroom_decision_duration_seconds_bucket{entry="application",le="+Inf"}', values: 0+100x60}
      - {series: 'headroom_cache_age_seconds{kind="Pod"}', values: 0x60}
      - {series: 'headroom_certificate_expiry_timestamp_seconds{pod="a"}', values: 2592000x60}
      - {series: 'headroom_certificate_expiry_timestamp_seconds{pod="b"}', values: 0x60}
      - {series: 'headroom_applications_stuck{reason="Timeout"}', values: 1x5 0x55}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}

  - name: each fault fires its alert
    interval: 1m
    input_series:
      - {series: 'up{job="headroom",pod="a"}', values: 0x60}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="applications.headroom.cozystack.io"}', values: 0+1x60}
      - {series: headroom_panics_total, values: 0x20 1x40}
      - {series: 'headroom_decisions_total{verdict="warn"}', values: 0+100x60}
      - {series: 'headroom_unchecked_total{code="Deadline"}', values: 0+25x60}
      - {series: 'headroom_decision_duration_seconds_bucket{entry="application",le="1"}', values: 0+90x60}
      - {series: 'headroom_decision_duration_seconds_bucket{entry="application",le="2.5"}', values: 0+100x60}
      - {series: 'headroom_decision_duration_seconds_bucket{entry="application",le="+Inf"}', values: 0+100x60}
      - {series: 'headroom_cache_age_seconds{kind="Pod"}', values: 0+60x60}
      - {series: headroom_certificate_expiry_timestamp_seconds, values: 172800x60}
      - {series: 'headroom_applications_stuck{reason="ImagePullFailed",pod="a"}', values: 2x60}
      - {series: 'headroom_applications_stuck{reason="ImagePullFailed",pod="b"}', values: 2x60}
    alert_rule_test:
      - alertname: HeadroomDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No Headroom replica answers.
              description: Orders are admitted unchecked, and `kubectl headroom check` fails. Look at `kubectl describe pods -n ops -l app.kubernetes.io/name=headroom`.
      - alertname: HeadroomFailingOpen
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, name: applications.headroom.cozystack.io}
            exp_annotations:
              summary: The API server cannot reach Headroom.
              description: Requests to applications.headroom.cozystack.io are admitted unchecked. Check the Service's endpoints, network policies, and the caBundle in `kubectl get validatingwebhookconfiguration headroom -o yaml`.
      - alertname: HeadroomOrdersUnchecked
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, code: Deadline}
            exp_annotations:
              summary: Headroom lets orders through without judging them.
              description: 25% of orders are Unchecked with the code Deadline. `kubectl headroom explain Unchecked` says what to do for each code.
      - alertname: HeadroomSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, entry: application}
            exp_annotations:
              summary: Headroom keeps orders waiting.
              description: The slowest 1% of application decisions take over a second; at the deadline they go unchecked. If headroom_render_duration_seconds is high too, raise server.renderWorkers; else add CPU or replicas.
      - alertname: HeadroomCacheStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Pod}
            exp_annotations:
              summary: Headroom decides on old data.
              description: Its watch of Pod has been broken for 30m 0s. Look for a missing permission or an unreachable API server in `kubectl logs -n ops deploy/headroom`.
      - alertname: HeadroomCertificateExpiring
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Headroom's certificate has under a week left.
              description: Once it expires, orders are admitted unchecked. See why it is not renewed with `kubectl describe certificate headroom -n ops`, or replace your own Secret; no restart is needed.
      - alertname: HeadroomPanicking
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Headroom has recovered from a bug.
              description: An order may have gone unchecked, or a Diagnosis may be out of date. Report the lines with "panicked" in `kubectl logs -n ops -l app.kubernetes.io/component=server --tail=-1`.
      - alertname: HeadroomApplicationStuck
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, reason: ImagePullFailed}
            exp_annotations:
              summary: Applications are stuck.
              description: 2 stuck with ImagePullFailed. `kubectl headroom diagnose -A` names them, and `kubectl headroom explain ImagePullFailed` gives the recovery.

  - name: one order that cozystack-api lets through fires, and the alert then ends
    interval: 1m
    input_series:
      - {series: 'up{job="headroom",pod="a"}', values: 1x60}
      - {series: 'up{job="kube-apiserver",instance="k"}', values: 1x60}
      - {series: 'up{job="cozy-system/headroom-cozystack-api",instance="a"}', values: 1x60}
      - {series: 'apiserver_admission_webhook_fail_open_count{job="cozy-system/headroom-cozystack-api",instance="a",name="applications.headroom.cozystack.io"}', values: _x20 1x40}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 27m
        exp_samples:
          - {labels: 'ALERTS{alertname="HeadroomFailingOpen",alertstate="firing",name="applications.headroom.cozystack.io",severity="warning"}', value: 1}
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}
