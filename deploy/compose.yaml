# deploy/make-secrets.sh && docker compose -f deploy/compose.yaml up --build
name: pathcoder

x-hardened: &hardened
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

x-tls: &tls
  PATHCODER_TLS_CERT: /run/secrets/tls.crt
  PATHCODER_TLS_KEY: /run/secrets/tls.key

x-service: &service
  <<: *hardened
  image: pathcoder:0.6.0
  pull_policy: never
  read_only: true
  secrets: [ca.crt, tls.crt, tls.key]
  networks: [inner]
  mem_limit: 2g
  stop_grace_period: 30s
  environment:
    <<: *tls
    PATHCODER_TLS_CLIENT_CA: /run/secrets/ca.crt
    PATHCODER_TOKEN: ${BACKEND_TOKEN:?run deploy/make-secrets.sh first}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - from urllib.request import urlopen; assert b'pathcoder_serving 1' in urlopen('http://127.0.0.1:9400/metrics').read()
    interval: 10s
    start_period: 30s

services:
  gateway:
    <<: *service
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [serve, gateway]
    networks: [inner, outer]
    ports: ["${GATEWAY_HOST:-127.0.0.1}:50051:50051", "${GATEWAY_HOST:-127.0.0.1}:8443:8443"]
    depends_on: [extractor, coder, aspirate, redis]
    environment:
      <<: *tls
      PATHCODER_TOKEN: ${GATEWAY_TOKEN:?run deploy/make-secrets.sh first}
      PATHCODER_EXTRACTOR: extractor:50051
      PATHCODER_CODER: coder:50051
      PATHCODER_ASPIRATE: aspirate:50051
      PATHCODER_BACKEND_CA: /run/secrets/ca.crt
      PATHCODER_BACKEND_TOKEN: ${BACKEND_TOKEN}
      PATHCODER_REDIS: rediss://:${REDIS_PASSWORD}@redis:6379?ssl_ca_certs=/run/secrets/ca.crt

  extractor:
    <<: *service
    command: [serve, extractor]

  coder:
    <<: *service
    command: [serve, coder]

  aspirate:
    <<: *service
    command: [serve, aspirate]

  # docker compose -f deploy/compose.yaml --profile listener up
  listener:
    <<: *service
    profiles: [listener]
    command: [listen]
    secrets: [ca.crt, tls.crt, tls.key, senders-ca.crt, registry-ca.crt]
    networks: [inner, outer]
    ports: ["${LISTENER_HOST:-127.0.0.1}:2575:2575"]
    volumes: ["review:/var/lib/pathcoder"]
    depends_on: [gateway]
    environment:
      <<: *tls
      PATHCODER_MLLP_PORT: "2575"
      PATHCODER_TLS_CLIENT_CA: /run/secrets/senders-ca.crt
      PATHCODER_DB: /var/lib/pathcoder/review.db
      PATHCODER_SERVER: gateway:50051
      PATHCODER_TLS_CA: /run/secrets/ca.crt
      PATHCODER_TOKEN: ${GATEWAY_TOKEN}
      PATHCODER_FORWARD: ${FORWARD:-}
      PATHCODER_FORWARD_CA: /run/secrets/registry-ca.crt
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:9400/metrics').read()"]
      interval: 10s
      start_period: 30s

  redis:
    <<: *hardened
    image: redis:7.4-alpine
    user: redis
    read_only: true
    secrets: [tls.crt, tls.key]
    networks: [inner]
    command: >-
      redis-server --port 0 --tls-port 6379 --tls-auth-clients no
      --tls-cert-file /run/secrets/tls.crt --tls-key-file /run/secrets/tls.key
      --requirepass ${REDIS_PASSWORD:?run deploy/make-secrets.sh first}
      --save "" --maxmemory 256mb --maxmemory-policy allkeys-lru

  prometheus:
    <<: *hardened
    image: prom/prometheus:v3.5.0
    networks: [inner, outer]
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    <<: *hardened
    image: grafana/grafana:12.1.0
    networks: [outer]
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/make-secrets.sh first}
      # Grafana calls home unless it is told not to.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    volumes: ["./grafana/provisioning:/etc/grafana/provisioning:ro", "./grafana/dashboards:/etc/dashboards:ro"]

networks:
  inner: {internal: true}
  outer: {}

secrets:
  ca.crt: {file: tls/ca.crt}
  tls.crt: {file: tls/tls.crt}
  tls.key: {file: tls/tls.key}
  senders-ca.crt: {file: "${SENDERS_CA:-tls/ca.crt}"}
  registry-ca.crt: {file: "${REGISTRY_CA:-tls/ca.crt}"}

volumes:
  prometheus: {}
  review: {}
