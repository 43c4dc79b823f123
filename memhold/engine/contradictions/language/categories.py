"""Things of one kind, of which a team usually picks one for a job.

Names that are not listed are still compared, by their place in the sentence. The lists add two things: rivals written
in lower case, and the knowledge that a language and a database are not rivals.
"""

# Categories that are listed whole, or nearly: an unlisted name is no rival of their members.
CLOSED = frozenset({"tongue", "currency", "season", "ordinal", "time of day", "data format"})

CATEGORIES = {
    "database": """postgres mysql mariadb sqlite mongodb dynamodb cassandra cockroachdb mssql oracle redis memcached
        valkey clickhouse bigquery snowflake redshift duckdb firestore supabase neo4j elasticsearch opensearch solr
        meilisearch typesense algolia pinecone qdrant weaviate pgvector s3 gcs minio""",
    "queue": "kafka rabbitmq sqs nats pulsar kinesis pubsub activemq celery sidekiq",
    "language": """python java kotlin scala rust golang ruby php javascript typescript swift elixir erlang haskell
        clojure c++ c# perl lua dart zig bash""",
    "framework": """django flask fastapi starlette rails laravel react vue angular svelte next.js nextjs nuxt
        astro ember flutter react-native electron tauri pytorch tensorflow jax""",
    "cloud": """aws gcp azure heroku fly.io vercel netlify cloudflare digitalocean hetzner linode github-pages
        cloudfront fastly akamai kubernetes docker podman nomad ecs fargate ec2""",
    "ci": "jenkins circleci travis buildkite github-actions gitlab-ci teamcity argocd spinnaker",
    "forge": "github gitlab bitbucket gitea",
    "packaging": "npm yarn pnpm bun pip pipenv poetry uv conda pdm hatch maven gradle bazel cmake",
    "bundler": "webpack vite rollup esbuild parcel turbopack",
    "testing": "pytest unittest jest vitest mocha jasmine cypress playwright selenium puppeteer rspec junit",
    "linting": "ruff flake8 pylint eslint prettier biome yapf",
    "provisioning": "terraform pulumi cloudformation opentofu ansible puppet cdk",
    "proxy": "nginx caddy haproxy traefik envoy",
    "monitoring": "datadog grafana prometheus newrelic splunk loki honeycomb sentry rollbar bugsnag cloudwatch",
    "workspace": "jira asana trello notion confluence google-docs sharepoint clickup basecamp wiki",
    "chat": "slack discord mattermost zulip irc zoom email phone in-person",
    "system": "linux ubuntu debian alpine fedora centos rhel macos freebsd",
    "editor": "vim neovim emacs vscode intellij pycharm helix zed",
    "data format": "json yaml toml xml csv tsv parquet avro protobuf msgpack ini",
    "markup": "markdown restructuredtext asciidoc latex html pdf",
    "image format": "png jpeg jpg webp avif svg gif",
    "protocol": "graphql grpc soap websocket websockets",
    "transport": "http https tcp udp ssh ftp sftp",
    "hash": "md5 sha1 sha-1 sha256 sha-256 bcrypt scrypt argon2 argon2id pbkdf2",
    "compression": "gzip zstd brotli lz4 snappy bzip2 xz",
    "licence": "mit gpl agpl lgpl bsd apache-2.0 mpl proprietary",
    "indentation": "tabs spaces",
    "casing": "snake_case camelcase pascalcase kebab-case",
    "branch": "master main trunk",
    "merging": "squash rebase",
    "time zone": "utc gmt local-time cet est pst ist jst",
    "currency": "dollars euros pounds yen usd eur gbp chf",
    "tongue": "english french german spanish portuguese italian dutch japanese chinese korean russian polish swedish",
    "colour": "red green blue yellow orange purple pink teal grey gray black white brown",
    "shade": "dark light",
    "verbosity": "concise verbose terse brief detailed short long",
    "tone": "formal informal casual",
    "rank": "low medium high critical",
    "log level": "debug info warn warning",
    "measures": "metric imperial",
    "temperature": "celsius fahrenheit",
    "time of day": "morning afternoon evening night",
    "direction": "ascending descending",
    "side": "client server client-side server-side",
    "diet": "vegan vegetarian pescatarian",
    "drink": "coffee tea",
    "growth": "linear exponential constant logarithmic",
    "order of work": "parallel sequential",
    "identifier": "integer int bigint uuid ulid string float decimal",
    "ordinal": "first second third fourth fifth sixth seventh eighth ninth tenth",
    "season": "spring summer autumn winter",
    "workplace": "remote onsite on-site hybrid",
}
