# Two nodes behind nginx, on one PostgreSQL. It needs two values in a .env file beside it: see docs/scaling.md.
name: memhold-postgres

x-node: &node
  build: ../..
  restart: unless-stopped
  environment:
    MEMHOLD_DATABASE_URL: postgresql://postgres:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@database/memhold
    MEMHOLD_OPERATOR_KEY: ${MEMHOLD_OPERATOR_KEY:?Set MEMHOLD_OPERATOR_KEY in .env}
    MEMHOLD_PUBLIC_URL: ${MEMHOLD_PUBLIC_URL:-http://127.0.0.1:8502}
    # Only nginx can reach a node, from one of Docker's private networks.
    MEMHOLD_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  depends_on:
    database:
      condition: service_healthy
  stop_grace_period: 30s
  read_only: true
  # A node keeps nothing. This takes the place of the image's volume.
  tmpfs:
    - /tmp
    - /data
  cap_drop:
    - ALL

services:
  node1: *node
  node2: *node

  balancer:
    image: docker.io/library/nginx:stable
    restart: unless-stopped
    ports:
      - "127.0.0.1:8502:8502"
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      node1:
        condition: service_started
        restart: true
      node2:
        condition: service_started
        restart: true

  database:
    image: docker.io/pgvector/pgvector:pg18
    restart: unless-stopped
    environment:
      POSTGRES_DB: memhold
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "postgres"]
      interval: 2s
      retries: 30

volumes:
  database:
