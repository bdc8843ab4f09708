# Kafka, two workers and a group of two services, on one machine. See docs/how-to/kafka.md.
#
#   export REHEAR_ADMIN_KEY=$(openssl rand -hex 32)
#   docker compose up --build --wait

x-rehear: &rehear
  build:
    context: .
    dockerfile: infra/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    kafka:
      condition: service_healthy

x-worker: &worker
  <<: *rehear
  command: ["rehear", "worker", "--kafka", "kafka:19092", "--data", "/data"]
  healthcheck:
    test: ["CMD-SHELL", "find /data/mirrors -maxdepth 3 -name alive -mmin -1 | grep -q ."]
    interval: 10s
    start_period: 2m

x-service: &service
  <<: *rehear
  environment:
    REHEAR_ADMIN_KEY: ${REHEAR_ADMIN_KEY:-}
  healthcheck:
    test: ["CMD", "python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8377/readyz')"]
    interval: 10s
    start_period: 2m

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    # It has no authentication, so only this machine may reach it.
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      # With no replica, only the disk keeps an acknowledged turn through a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: ["CMD", "/opt/kafka/bin/kafka-topics.sh", "--bootstrap-server", "kafka:19092", "--list"]
      interval: 15s
      timeout: 15s
      start_period: 1m

  worker-1:
    <<: *worker
    volumes: ["worker-1:/data", "models:/models"]

  worker-2:
    <<: *worker
    volumes: ["worker-2:/data", "models:/models"]

  # Each stores half of the partitions, and answers for all.
  service-1:
    <<: *service
    command: ["rehear", "serve", "--host", "0.0.0.0", "--port", "8377", "--kafka", "kafka:19092",
              "--data", "/data", "--group", "main", "--advertise", "http://service-1:8377"]
    ports: ["127.0.0.1:8377:8377"]
    volumes: ["service-1:/data", "models:/models"]

  service-2:
    <<: *service
    command: ["rehear", "serve", "--host", "0.0.0.0", "--port", "8377", "--kafka", "kafka:19092",
              "--data", "/data", "--group", "main", "--advertise", "http://service-2:8377"]
    ports: ["127.0.0.1:8378:8377"]
    volumes: ["service-2:/data", "models:/models"]

volumes:
  kafka:
  worker-1:
  worker-2:
  service-1:
  service-2:
  models:
