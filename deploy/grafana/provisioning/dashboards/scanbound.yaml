apiVersion: 1
providers:
  - name: scanbound
    type: file
    options: {path: /etc/grafana/dashboards}
