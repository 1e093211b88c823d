# Every verdict, on the demo's tickets.
cases:
  regression:
    about: The trace is only in an attached log, and a formatting commit hides the cause from plain blame.
    ticket: 1042
    expect:
      calls: [get_ticket, read_attachment, search_issues, search_tickets, locate_fault, find_commits]
      report:
        verdict: regression
        kind: bug
        errors.0.type: KeyError
        sentry_issues.*.short_id: [BILLING-API-3F]
        similar_tickets.0.id: 1039
        locations.0.path: tallywick/money.py
        locations.0.function: minor_units
        locations.0.line: 19
        suspect_commits.0.subject: Take currency precision from the settlement table
        fixed_by: null
        owners: ["@tallywick/payments"]
  regression-without-a-trace:
    about: Words alone say that it used to work, and lead to the commit.
    ticket: 1028
    expect:
      report:
        verdict: regression
        locations.0.path: tallywick/customers/search.py
        suspect_commits.0.subject: Use the name index in customer search
  regression-by-sentry:
    about: Sentry says that it came back. The older fix must not be offered as the cure.
    ticket: 1029
    expect:
      report:
        verdict: regression
        sentry_issues.0.short_id: BILLING-API-27
        suspect_commits.0.subject: Let tests pass the clock to the webhook scheduler
        fixed_by: null
  already-fixed:
    about: A later release has the fix, and the draft names it.
    ticket: 1022
    expect:
      report: { verdict: already_fixed, fixed_by.release: v4.17.0, draft_reply: { has: "4.17" } }
  already-fixed-without-a-trace:
    about: A fix is recognised from the description alone.
    ticket: 1033
    expect:
      report: { verdict: already_fixed, fixed_by.release: v4.18.1 }
  fixed-but-unreleased:
    about: The fix is on the main branch, and in no release yet.
    ticket: 1036
    expect:
      report: { verdict: already_fixed, fixed_by.subject: { has: no postcode }, fixed_by.release: null }
  known-issue:
    about: An event id in the ticket leads to a Sentry issue, whose stack leads to the code.
    ticket: 1016
    expect:
      report:
        verdict: known_issue
        sentry_issues.0.short_id: BILLING-API-2A
        locations.0.path: tallywick/customers/importer.py
  new-bug:
    about: Steps to reproduce, and nothing on record.
    ticket: 1019
    expect:
      report: { verdict: new_bug, sentry_issues: [], locations.0.path: tallywick/invoices/totals.py, fixed_by: null }
  needs-info:
    about: With nothing to go on, no commit is blamed and the draft asks for the version.
    ticket: 1024
    expect:
      report: { verdict: needs_info, suspect_commits: [], draft_reply: { has: version } }
  not-a-bug:
    about: A question blames no commit.
    ticket: 1026
    expect:
      report: { verdict: not_a_bug, kind: question, suspect_commits: [] }
      no_calls: find_commits
