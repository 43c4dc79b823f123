# memhold behind Caddy, which gets and renews the TLS certificate. Copy env.example to .env first: see docs/deploy.md.
name: memhold

services:
  memhold:
    build: ..
    restart: unless-stopped
    env_file: .env
    environment:
      MEMHOLD_PUBLIC_URL: https://${DOMAIN:?Set DOMAIN in deploy/.env}
      # Only Caddy can reach memhold, from one of Docker's private networks.
      MEMHOLD_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
      MEMHOLD_OPERATOR_KEY: ${MEMHOLD_OPERATOR_KEY:?Set MEMHOLD_OPERATOR_KEY in deploy/.env}
    volumes:
      - data:/data
    # Time to finish calls and send the last changes to the bucket.
    stop_grace_period: 60s
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL

  caddy:
    image: docker.io/library/caddy:2
    restart: unless-stopped
    command: caddy reverse-proxy --from ${DOMAIN} --to memhold:8502
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - certificates:/data
    depends_on:
      - memhold

volumes:
  data:
  certificates:
