# `make .env` writes the passwords; docs/deployment.md has the rest.
name: feedsift

x-settings: &settings
  FEEDSIFT_KAFKA: kafka:9092
  FEEDSIFT_KAFKA_USERNAME: feedsift
  FEEDSIFT_KAFKA_PASSWORD: ${KAFKA_PASSWORD:?run `make .env`}
  FEEDSIFT_REDIS: redis://:${REDIS_PASSWORD:?run `make .env`}@redis:6379/0
  FEEDSIFT_METRICS_HOST: 0.0.0.0
  FEEDSIFT_METRICS_PORT: "9470"
  FEEDSIFT_METRICS_TOKEN: ${METRICS_TOKEN:?run `make .env`}

x-store-settings: &store-settings
  <<: *settings
  FEEDSIFT_DATABASE: postgresql://feedsift:${POSTGRES_PASSWORD:?run `make .env`}@postgres:5432/feedsift

x-servers: &servers
  kafka: { condition: service_healthy }
  redis: { condition: service_healthy }

x-servers-and-store: &servers-and-store
  <<: *servers
  postgres: { condition: service_healthy }

x-gpu-settings: &gpu-settings
  FEEDSIFT_MODEL: starter-deep
  FEEDSIFT_DEVICE: cuda # with no usable GPU, a worker stops and says why

x-gpu: &gpu
  profiles: [gpu]
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, count: 1, capabilities: [gpu] }

x-part: &part
  build: .
  environment: *settings
  volumes:
    - home:/data
    - downloads:/downloads
  depends_on: *servers
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - >-
        import os, urllib.request as web;
        web.urlopen(f"http://127.0.0.1:{os.environ['FEEDSIFT_METRICS_PORT']}/readyz")
    interval: 10s
    start_period: 10m # a first start may fetch an encoder
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  kafka:
    image: apache/kafka:4.3.2
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: BROKER://0.0.0.0:9092,HOST://0.0.0.0:9094,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: BROKER://kafka:9092,HOST://127.0.0.1:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: BROKER:SASL_PLAINTEXT,HOST:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: BROKER
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
      KAFKA_SASL_MECHANISM_CONTROLLER_PROTOCOL: PLAIN
      KAFKA_LISTENER_NAME_BROKER_PLAIN_SASL_JAAS_CONFIG: &login >-
        org.apache.kafka.common.security.plain.PlainLoginModule required
        username="feedsift" password="${KAFKA_PASSWORD}" user_feedsift="${KAFKA_PASSWORD}";
      KAFKA_LISTENER_NAME_HOST_PLAIN_SASL_JAAS_CONFIG: *login
      KAFKA_LISTENER_NAME_CONTROLLER_PLAIN_SASL_JAAS_CONFIG: *login
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_RETENTION_BYTES: "1073741824" # for each partition of an output topic
      KAFKA_LOG_SEGMENT_BYTES: "134217728"
    volumes:
      - kafka:/var/lib/kafka/data
    ports:
      - 127.0.0.1:9094:9094
    healthcheck:
      test: [CMD, bash, -c, "< /dev/tcp/127.0.0.1/9092"]
      interval: 5s
      start_period: 60s
    restart: unless-stopped
    stop_grace_period: 30s

  redis:
    image: redis:8
    command: [redis-server, /etc/redis.conf]
    configs:
      - { source: redis, target: /etc/redis.conf }
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

  postgres:
    image: postgres:17.6
    environment:
      POSTGRES_USER: feedsift
      POSTGRES_DB: feedsift
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Over TCP, since the image's first start runs a passing server on the socket alone.
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -U, feedsift]
      interval: 5s
      start_period: 30s
    restart: unless-stopped
    stop_grace_period: 30s

  worker:
    <<: *part
    command: [worker]

  worker-gpu:
    <<: [*part, *gpu]
    command: [worker]
    environment:
      <<: [*settings, *gpu-settings]
    networks:
      default: { aliases: [worker] } # where Prometheus looks for workers

  trainer:
    <<: *part
    command: [trainer]
    environment: *store-settings
    depends_on:
      <<: *servers-and-store
      # The first trainer to start leads, and its model becomes the base.
      trainer-gpu: { condition: service_healthy, required: false }

  trainer-gpu:
    <<: [*part, *gpu]
    command: [trainer]
    environment:
      <<: [*store-settings, *gpu-settings]
    depends_on: *servers-and-store
    networks:
      default: { aliases: [trainer] }

  console:
    <<: *part
    command: [console]
    depends_on: *servers-and-store
    environment:
      <<: *store-settings
      FEEDSIFT_DEVICE: cpu
      FEEDSIFT_CONSOLE__HOST: 0.0.0.0
      FEEDSIFT_TOKEN: ${ADMIN_TOKEN:?run `make .env`}
    ports:
      - 127.0.0.1:8470:8470

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    secrets: [metrics_token]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run `make .env`}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/grafana:/etc/grafana/provisioning:ro
      - grafana:/var/lib/grafana
    ports:
      - 127.0.0.1:3000:3000
    depends_on: [prometheus]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]
      interval: 10s
    restart: unless-stopped

configs:
  redis:
    content: |
      requirepass ${REDIS_PASSWORD}
      appendonly yes

secrets:
  metrics_token:
    environment: METRICS_TOKEN

volumes:
  home:
  downloads:
  kafka:
  redis:
  postgres:
  prometheus:
  grafana:
