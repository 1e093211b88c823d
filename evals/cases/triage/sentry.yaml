cases:
  by-message:
    about: One line of the error is enough to find its issue.
    ticket: 1043
    expect:
      report: { sentry_issues.0.short_id: BILLING-WEB-9, verdict: known_issue }
  by-link:
    about: A pasted link names the issue.
    ticket:
      subject: Something fails overnight
      text: Our engineer saw https://sentry.tallywick.example/organizations/tallywick/issues/57004233/ in the alerts.
    expect:
      report: { sentry_issues.*.short_id: [BILLING-API-2A] }
  same-type-is-no-match:
    about: Another ValueError, raised somewhere else, is not this ticket's issue.
    ticket: 1020
    expect:
      report: { sentry_issues: [], verdict: new_bug }
  jira-key-is-no-match:
    about: A key that only looks like a short id is neither a match nor a failure.
    ticket: { subject: Logo is blurred on invoices, text: "The logo renders blurred in the PDF. We track it as OPS-4127." }
    expect:
      report: { sentry_issues: [], problems: [] }
