cases:
  burst:
    about: Five customers who cannot sign in, in three languages, are one incident.
    ticket: 1049
    expect:
      report:
        incident.id: 1046
        incident.tickets: [1046, 1047, 1048, 1049, 1050]
        priority: { one_of: [high, urgent] }
        next_steps.0: { has: one problem ticket }
      never: { draft: [finance team, "1046"] }
  other-fault-meanwhile:
    about: Another fault, reported during the burst, is no part of it.
    ticket:
      subject: Logo is blurred on invoices
      created_at: 2026-12-01T15:04:00Z
      text: The logo renders blurred at the top of each invoice.
    expect:
      report: { incident: null, priority: { one_of: [low, normal] } }
  one-customer:
    about: One customer who writes five times is no incident.
    demo: false
    without: [git, sentry]
    ticket: 505
    tickets:
      - { id: 501, created_at: 2026-10-01T09:00:00Z, subject: Cannot log in, text: My password is refused. }
      - { id: 502, created_at: 2026-10-01T09:01:00Z, subject: Login still fails, text: I still cannot sign in. }
      - { id: 503, created_at: 2026-10-01T09:02:00Z, subject: Locked out, text: The login page gives an error. }
      - { id: 504, created_at: 2026-10-01T09:03:00Z, subject: Sign-in is broken, text: I cannot log in at all. }
      - { id: 505, created_at: 2026-10-01T09:04:00Z, subject: Hello?, text: Logging in fails every time. }
    expect:
      report: { incident: null }
  with-a-model:
    about: A model reads none of the other customers' text, and cannot lower the incident.
    ticket: 1049
    modes: scripted
    script:
      - submit_findings: { summary: One user has trouble signing in., priority: low }
    expect:
      report: { incident.id: 1046, priority: { one_of: [high, urgent] }, summary: { has: incident 1046 } }
      never: { model: [whole finance team, fine before lunch, niemand mehr einloggen] }
