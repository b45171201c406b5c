groups:
  - name: pathcoder-service
    rules:
      - alert: PathcoderGatewayDown
        expr: absent(pathcoder_backend_replicas)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No gateway is being scraped."}
      - alert: PathcoderBackendMissing
        expr: max by (backend) (pathcoder_backend_replicas) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "No gateway can reach the {{ $labels.backend }} service."}
      - alert: PathcoderNotServing
        expr: pathcoder_serving == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} runs, but its health is NOT_SERVING."}
      - alert: PathcoderCallsFailing
        expr: >-
          sum by (method) (rate(pathcoder_requests_total{status=~"INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
          / sum by (method) (rate(pathcoder_requests_total[5m])) > 0.02
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Over 2% of {{ $labels.method }} calls fail."}
      - alert: PathcoderInputsFailing
        expr: >-
          sum by (task) (rate(pathcoder_inputs_total{status!="OK"}[15m]))
          / sum by (task) (rate(pathcoder_inputs_total[15m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Over 5% of the inputs to {{ $labels.task }} get an error. Check the feed."}
      - alert: PathcoderOverloaded
        expr: sum by (method) (rate(pathcoder_requests_total{status="RESOURCE_EXHAUSTED"}[5m])) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.method }} calls are refused. Add replicas."}
      - alert: PathcoderSlow
        expr: >-
          histogram_quantile(0.95, sum by (le) (rate(pathcoder_request_seconds_bucket{method="CodeReport"}[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Unary p95 is over half a second."}
      - alert: PathcoderCacheFailing
        expr: >-
          sum(rate(pathcoder_cache_lookups_total{result=~"unavailable|corrupt"}[5m]))
          / sum(rate(pathcoder_cache_lookups_total[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Redis is failing. Answers are still right."}
      - alert: PathcoderMixedModels
        # With the GPU overlay, the aspirate service keeps the int8 bundle beside the others' fp16 one.
        expr: max(count by (precision) (count by (precision, version) (pathcoder_model_info))) > 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "A roll to a new bundle has not finished."}

  - name: pathcoder-listener
    rules:
      - alert: PathcoderListenerDown
        # Silent where there has never been one.
        expr: count(last_over_time(pathcoder_listener_connections[7d])) unless count(pathcoder_listener_connections)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The listener is no longer being scraped."}
      - alert: PathcoderFeedSilent
        expr: time() - pathcoder_listener_last_message_timestamp_seconds > 24 * 3600
        labels: {severity: warning}
        annotations: {summary: "No message has been stored for a day. Check the interface engine."}
      - alert: PathcoderBacklogGrowing
        expr: pathcoder_listener_backlog > 100 and delta(pathcoder_listener_backlog[15m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Messages come faster than {{ $labels.stage }} takes them."}
      - alert: PathcoderBacklogOld
        expr: pathcoder_listener_backlog_seconds > 3600
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "A message has waited over an hour for {{ $labels.stage }}."}
      - alert: PathcoderMessagesRefused
        expr: sum by (outcome) (increase(pathcoder_listener_messages_total{outcome=~"malformed|not_stored"}[1h])) > 0
        labels: {severity: critical}
        annotations: {summary: "The listener refused a message ({{ $labels.outcome }}). It must be sent again."}
      - alert: PathcoderErasureFailing
        expr: increase(pathcoder_listener_failures_total{stage="erasing"}[1d]) > 0
        labels: {severity: warning}
        annotations: {summary: "Erasure failed. Check the room on the database's disk."}

  # Each compares the last day with the week before it, once there are enough reports to tell.
  - name: pathcoder-drift
    interval: 5m
    rules:
      - alert: PathcoderReviewRateDrift
        expr: >-
          abs(
            sum by (task) (increase(pathcoder_reviews_total[1d]))
            / sum by (task) (increase(pathcoder_inputs_total{status="OK"}[1d]))
            - sum by (task) (increase(pathcoder_reviews_total[7d] offset 1d))
            / sum by (task) (increase(pathcoder_inputs_total{status="OK"}[7d] offset 1d))
          ) > 0.15 and sum by (task) (increase(pathcoder_inputs_total{status="OK"}[1d])) > 200
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The share of {{ $labels.task }} results that need review has moved by over 15 points."}
      - alert: PathcoderNoTumorRateDrift
        expr: >-
          abs(
            sum(increase(pathcoder_no_tumor_total[1d])) / sum(increase(pathcoder_confidence_count[1d]))
            - sum(increase(pathcoder_no_tumor_total[7d] offset 1d))
            / sum(increase(pathcoder_confidence_count[7d] offset 1d))
          ) > 0.15 and sum(increase(pathcoder_confidence_count[1d])) > 200
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The share of reports with no tumour has moved by over 15 points."}
      - alert: PathcoderCaseFindingDrift
        expr: >-
          abs(
            sum by (case_finding) (increase(pathcoder_case_findings_total[1d]))
            / scalar(sum(increase(pathcoder_case_findings_total[1d])))
            - sum by (case_finding) (increase(pathcoder_case_findings_total[7d] offset 1d))
            / scalar(sum(increase(pathcoder_case_findings_total[7d] offset 1d)))
          ) > 0.15 and on () sum(increase(pathcoder_case_findings_total[1d])) > 200
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The share of {{ $labels.case_finding }} reports has moved by over 15 points."}
