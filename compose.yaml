# A team's server: docs/deployment.md says how to start it.
x-evalign: &evalign
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  volumes: [data:/data]
  depends_on:
    database: {condition: service_healthy}
  environment:
    EVALIGN_DATABASE_URL: postgresql://evalign:${POSTGRES_PASSWORD:?set it in .env}@database/evalign
    EVALIGN_SECRET_KEY: ${EVALIGN_SECRET_KEY:?set it in .env}
    EVALIGN_PUBLIC_URL: https://${EVALIGN_DOMAIN:?set it in .env}
    # The studio publishes no port, so the proxy is the only way in from outside.
    FORWARDED_ALLOW_IPS: "*"

services:
  studio:
    <<: *evalign
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8420/health")

  worker:
    <<: *evalign
    command: [worker]

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: evalign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, evalign]
      interval: 5s

  proxy:
    image: caddy:2
    restart: unless-stopped
    command: caddy reverse-proxy --from ${EVALIGN_DOMAIN:?set it in .env} --to studio:8420
    ports: ["80:80", "443:443"]
    volumes: [certificates:/data]

volumes:
  data:
  database:
  certificates:
