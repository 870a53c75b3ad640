# Calibrant on one host, behind a TLS proxy that forwards to 127.0.0.1:8000. See docs/operating.md.
name: calibrant

x-calibrant: &calibrant
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  env_file: .env

x-settings: &settings
  # Neither has TLS: they are reached only over Compose's own network, within this host.
  DATABASE_URL: postgres://calibrant:${POSTGRES_PASSWORD:?}@postgres/calibrant?sslmode=disable
  REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis
  CALIBRANT_SECRET_KEY: ${CALIBRANT_SECRET_KEY:?}
  CALIBRANT_MASTER_KEY: ${CALIBRANT_MASTER_KEY:?}
  CALIBRANT_HOSTS: ${CALIBRANT_HOSTS:?}
  CALIBRANT_URL: ${CALIBRANT_URL:-https://${CALIBRANT_HOSTS}}
  CALIBRANT_BEHIND_TLS: "1"
  CALIBRANT_LOG_REQUESTS: ${CALIBRANT_LOG_REQUESTS:-1}

services:
  web:
    <<: *calibrant
    environment:
      <<: *settings
      CALIBRANT_WORKERS: "0"
      CALIBRANT_PROXY: "*"  # Safe only while the port is published on loopback alone.
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_started}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/ready/')"]
      interval: 10s
      start_period: 2m

  worker:
    <<: *calibrant
    command: [worker]
    environment: *settings
    depends_on:
      web: {condition: service_healthy}  # It migrates the database.

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: calibrant
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, calibrant]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds nothing that needs to be kept.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]

volumes:
  data:
  postgres:
