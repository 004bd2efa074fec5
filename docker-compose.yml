# Production. First: echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
name: kinetune

x-environment: &environment
  KINETUNE_DATABASE_URL: postgresql://kinetune@postgres:5432/kinetune
  KINETUNE_BROKER_URL: redis://redis:6379/0
  KINETUNE_PUBLIC_URL: ${KINETUNE_PUBLIC_URL:-}
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a long random POSTGRES_PASSWORD in .env}

x-kinetune: &kinetune
  build:
    context: .
    dockerfile: infra/Dockerfile
  environment: *environment
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [private]
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-worker: &worker
  <<: *kinetune
  environment:
    <<: *environment
    KINETUNE_HEARTBEAT_FILE: /tmp/heartbeat
  healthcheck:
    test: ["CMD-SHELL", "find /tmp/heartbeat -mmin -2 | grep -q ."]
    interval: 30s
    start_period: 60s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: kinetune
      POSTGRES_PASSWORD: *password
    networks: [private]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--port", "5432", "--username", "kinetune"]
      interval: 5s
      start_period: 60s

  # Redis holds only job ids, and may be wiped, so it keeps nothing on disk.
  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--port", "6379", "--save", "", "--appendonly", "no"]
    networks: [private]
    healthcheck:
      test: ["CMD", "redis-cli", "-p", "6379", "ping"]
      interval: 5s

  migrate:
    <<: *kinetune
    command: ["kinetune", "migrate"]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *kinetune
    command: ["kinetune", "serve", "--host", "0.0.0.0", "--port", "8000"]
    networks: [private, public]
    # Plain HTTP, so by default for this host alone. The tls profile puts a proxy in front.
    ports: ["${KINETUNE_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/ready')"]
      interval: 10s
      start_period: 60s

  worker-train:
    <<: *worker
    command: ["kinetune", "worker", "--queue", "train"]

  worker-personalise:
    <<: *worker
    command: ["kinetune", "worker", "--queue", "personalise"]

  # With KINETUNE_PUBLIC_URL in .env: docker compose --profile tls up -d. Caddy gets and renews the certificate.
  tls:
    profiles: [tls]
    image: caddy:2
    restart: unless-stopped
    command: ["caddy", "reverse-proxy", "--from", "${KINETUNE_PUBLIC_URL:-}", "--to", "api:8000"]
    networks: [public]
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
    depends_on: [api]

networks:
  public:
  private:
    internal: true

volumes:
  certificates:
  database:
