demo: false
without: [git, sentry]
tickets:
  - id: 501
    subject: SEPA direct debit mandate is rejected when the IBAN has spaces
    created_at: 2026-10-01T09:00:00Z
    text: Saving a SEPA direct debit mandate fails with "MandateError invalid account" if the IBAN is typed with spaces.
  - { id: 502, subject: Invoice emails arrive late, created_at: 2026-10-02T09:00:00Z, text: Invoice emails take an hour to arrive. }
  - { id: 503, subject: How do I add a user?, created_at: 2026-10-03T09:00:00Z, text: I would like to invite our accountant. }
  - { id: 504, subject: Dark mode please, created_at: 2026-10-04T09:00:00Z, text: The dashboard is very bright at night. }
cases:
  duplicate:
    about: The same fault in other words is a known issue.
    ticket:
      subject: SEPA mandate rejected if the IBAN contains spaces
      text: A direct debit mandate fails to save with "MandateError invalid account" whenever the IBAN has spaces in it.
    expect:
      report: { similar_tickets.0.id: 501, similar_tickets.0.strong: true, verdict: known_issue }
  weak-match:
    about: Sharing a word with another ticket does not make an issue known.
    ticket:
      subject: Invoice shows the wrong due date
      text: With 30-day terms, an invoice issued on 1 March shows a due date of 1 March. I expected 31 March.
    expect:
      report: { verdict: { one_of: [new_bug, needs_info] }, similar_tickets.*.strong: { lacks: true } }
  not-itself:
    about: A ticket is not its own duplicate.
    ticket: 501
    expect:
      report: { similar_tickets.*.id: { lacks: 501 }, verdict: { one_of: [new_bug, needs_info] } }
  later-ticket:
    about: The first report of a fault is not made known by a ticket that came after it.
    ticket: 501
    tickets:
      - id: 505
        subject: SEPA direct debit mandate rejected when the IBAN has spaces
        created_at: 2026-11-20T09:00:00Z
        text: Saving a SEPA direct debit mandate fails with "MandateError invalid account" if the IBAN has spaces.
    expect:
      report: { similar_tickets.0.id: 505, verdict: { one_of: [new_bug, needs_info] } }
