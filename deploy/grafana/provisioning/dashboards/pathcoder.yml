apiVersion: 1
providers:
  - {name: pathcoder, type: file, options: {path: /etc/dashboards}}
