# yaml-language-server: $schema=../../schema.json

# Needs ANTHROPIC_API_KEY, OPENAI_API_KEY and the three variables below.
routes:
  smart: [anthropic/claude-sonnet-4-6, openai/gpt-4o]
  fast: [openai/gpt-4o-mini, anthropic/claude-haiku-4-5]

budgets:
  - { usd: 200, per: day }
  - { usd: 20, per: day, tenant: nightly }

gateway:
  adminKey: "${ADMIN_KEY}"
  keys:
    - { key: "${APP_KEY}", tenant: app }
    - { key: "${BATCH_KEY}", tenant: nightly, models: [fast], requestsPerMinute: 600, maxPriority: -1 }
