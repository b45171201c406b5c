global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # Every address of each name, so that new replicas are scraped too.
  - job_name: pathcoder
    dns_sd_configs:
      - names: [gateway, extractor, coder, aspirate, listener]
        type: A
        port: 9400
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: job
        replacement: pathcoder-$1
