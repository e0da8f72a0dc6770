# For ../container/compose.yaml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: scanbound  # ScanboundAbsent expects this name
    static_configs:
      - targets: ["scanbound:10199"]
