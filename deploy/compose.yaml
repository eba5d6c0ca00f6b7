# This file has not been run.
#   CARPUS_HOST=$(hostname) POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up
# The password goes into a URL, so keep it to letters and digits.
# CARPUS_HOST is the name by which stations and browsers reach this machine.

x-carpus: &carpus
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  init: true
  environment:
    DATABASE_URL: postgresql://carpus:${POSTGRES_PASSWORD:?}@postgres/carpus
    REDIS_URL: redis://redis
    CARPUS_PUBLIC_URL: ${CARPUS_PUBLIC_URL:-}
    CARPUS_TIME_ZONE: ${CARPUS_TIME_ZONE:-}
  volumes: [keys:/keys]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *carpus
    command: serve --host 0.0.0.0
    # The links that the site prints have this as their host.
    hostname: ${CARPUS_HOST:-localhost}
    ports: ["8000:8000"]
  worker:
    <<: *carpus
    command: worker
    deploy: { replicas: 2 }
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment: { POSTGRES_USER: carpus, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?}" }
    volumes: [database:/var/lib/postgresql/data]
    healthcheck: { test: pg_isready -h localhost -U carpus, interval: 2s, retries: 30 }
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  database:
  keys:
