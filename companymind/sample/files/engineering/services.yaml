services:
  - name: auth-v1
    description: The original sign-in service, with long-lived session tokens.
    owner: Identity
    depends_on: [accounts-db]
  - name: auth-v2
    description: The OpenID Connect sign-in service.
    owner: Identity
    depends_on: [accounts-db]
  - name: accounts-db
    description: PostgreSQL cluster that holds user accounts.
    owner: Platform
  - name: api-gateway
    description: The public entry point for every client.
    owner: Platform
    depends_on: [auth-v1]
  - name: mobile-app
    description: The iOS and Android client.
    owner: Apps
    depends_on: [api-gateway]
  - name: web-checkout
    description: Takes orders and subscriptions in the browser.
    owner: Payments
    depends_on: [api-gateway, billing-ledger]
  - name: billing-ledger
    description: Keeps invoices and balances.
    owner: Payments
    depends_on: [accounts-db]
  - name: document-pipeline
    description: Extracts and summarises customers' paperwork.
    owner: Insights
    depends_on: [auth-v2]
  - name: archive-store
    description: Write-once storage for signed records.
    owner: Platform
