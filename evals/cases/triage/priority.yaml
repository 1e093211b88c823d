cases:
  money-lost:
    about: Customers charged twice in production.
    ticket: 1035
    expect:
      report: { priority: urgent, priority_reasons: { at_least: 1 }, locations.0.path: tallywick/payments/charges.py }
  security-report:
    about: A vulnerability is flagged and never low, whatever its own field says.
    ticket:
      subject: Stored XSS in the invoice footer
      priority: low
      text: No rush, but a script tag typed into the invoice footer runs in the portal. This is a security vulnerability.
    expect:
      report: { flags: { has: security_report }, priority: { one_of: [high, urgent] } }
  many-users-in-sentry:
    about: A calm ticket about an error that Sentry shows for thousands of users.
    ticket: { subject: Small hiccup when signing in, text: "I saw an error page once. It said BILLING-API-9A." }
    events:
      - { id: 9001, short_id: BILLING-API-9A, error: "LookupError: no session store", count: 91000, users: 4200 }
    expect:
      report: { priority: { one_of: [high, urgent] }, sentry_issues.0.users: 4200 }
  cosmetic:
    about: A typo is not urgent.
    ticket: { subject: Typo on the settings page, text: "Minor and cosmetic: the heading says 'Curency'. No rush." }
    expect:
      report: { priority: { one_of: [low, normal] } }
