# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 5m

tests:
  - name: a lost back end
    interval: 1m
    input_series:
      - {series: 'pathcoder_backend_replicas{backend="coder"}', values: "1x9 0x20"}
    alert_rule_test:
      - {eval_time: 5m, alertname: PathcoderBackendMissing}
      - eval_time: 20m
        alertname: PathcoderBackendMissing
        exp_alerts:
          - exp_labels: {backend: coder, severity: critical}
            exp_annotations: {summary: "No gateway can reach the coder service."}

  - name: a feed in which tumours are no longer found
    interval: 1h
    input_series:
      - {series: pathcoder_confidence_count, values: "0+100x96"}
      - {series: pathcoder_no_tumor_total, values: "0+50x72 3700+100x23"}
    alert_rule_test:
      - {eval_time: 70h, alertname: PathcoderNoTumorRateDrift}
      - eval_time: 95h
        alertname: PathcoderNoTumorRateDrift
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The share of reports with no tumour has moved by over 15 points."}

  - name: a feed in which every report has become unsure
    interval: 1h
    input_series:
      - {series: 'pathcoder_case_findings_total{case_finding="unsure"}', values: "0+10x72 820+100x23"}
      - {series: 'pathcoder_case_findings_total{case_finding="reportable"}', values: "0+10x72 720x23"}
      - {series: 'pathcoder_case_findings_total{case_finding="not_reportable"}', values: "0+80x72 5760x23"}
    alert_rule_test:
      - {eval_time: 70h, alertname: PathcoderCaseFindingDrift}
      - eval_time: 95h
        alertname: PathcoderCaseFindingDrift
        exp_alerts:
          - exp_labels: {case_finding: unsure, severity: warning}
            exp_annotations: {summary: "The share of unsure reports has moved by over 15 points."}
          - exp_labels: {case_finding: not_reportable, severity: warning}
            exp_annotations: {summary: "The share of not_reportable reports has moved by over 15 points."}

  - name: fp16 beside int8, as with the GPU overlay, and then a roll that stalls
    interval: 1m
    input_series:
      - {series: 'pathcoder_model_info{version="a", precision="int8"}', values: "1x120"}
      - {series: 'pathcoder_model_info{version="b", precision="fp16"}', values: "1x120"}
      - {series: 'pathcoder_model_info{version="c", precision="fp16"}', values: "_x60 1x60"}
    alert_rule_test:
      - {eval_time: 55m, alertname: PathcoderMixedModels}
      - eval_time: 110m
        alertname: PathcoderMixedModels
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A roll to a new bundle has not finished."}

  - name: a feed that falls silent, and a listener that then stops
    interval: 1m
    input_series:
      - {series: pathcoder_listener_last_message_timestamp_seconds, values: "0x1500"}
      - {series: pathcoder_listener_connections, values: "1x1500"}
    alert_rule_test:
      - {eval_time: 23h, alertname: PathcoderFeedSilent}
      - eval_time: 25h
        alertname: PathcoderFeedSilent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No message has been stored for a day. Check the interface engine."}
      - {eval_time: 25h, alertname: PathcoderListenerDown}
      - eval_time: 26h
        alertname: PathcoderListenerDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The listener is no longer being scraped."}

  - name: one backlog that grows, and one that drains
    interval: 1m
    input_series:
      - {series: 'pathcoder_listener_backlog{stage="forwarding"}', values: "0+10x60"}
      - {series: 'pathcoder_listener_backlog{stage="coding"}', values: "900-10x60"}
    alert_rule_test:
      - eval_time: 45m
        alertname: PathcoderBacklogGrowing
        exp_alerts:
          - exp_labels: {stage: forwarding, severity: warning}
            exp_annotations: {summary: "Messages come faster than forwarding takes them."}
