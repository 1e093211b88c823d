# A source that fails is named as failed, and never shown as having found nothing.
ticket: 1039
modes: rules
cases:
  sentry-down:
    about: Sentry answers 503. The code is still found.
    failing: { sentry: 503 }
    expect:
      exit: 3
      report: { status: partial, problems.*.server: [sentry], locations.0.path: tallywick/money.py }
  sentry-rejects-the-token:
    about: The problem names the variable to fix, and not its value.
    failing: { sentry: 401 }
    expect:
      exit: 3
      report: { status: partial, problems.0.message: { has: SENTRY_AUTH_TOKEN } }
  sentry-asks-for-an-hour:
    about: A wait past the deadline fails at once, and says how long it was.
    failing: { sentry: 429 }
    expect:
      exit: 3
      report: { problems.0.message: { has: "3600" } }
  sentry-answers-with-a-page:
    about: A proxy's sign-in page in place of JSON.
    failing: { sentry: 200 }
    expect:
      exit: 3
      report: { problems.*.server: [sentry], problems.0.message: { lacks: crashed } }
  git-down:
    about: The Git server answers 503. Sentry's match is still reported.
    failing: { git: 503 }
    expect:
      exit: 3
      report: { status: partial, problems.*.server: [git], locations: [], sentry_issues.0.short_id: BILLING-API-3F }
  zendesk-down:
    about: With no ticket there is no triage.
    failing: { zendesk: 503 }
    expect:
      exit: 1
      report: { status: failed, problems.0.server: zendesk, problems.0.message: { has: "503" } }
  zendesk-rejects-the-token:
    about: The problem names the variable to fix, and not its value.
    failing: { zendesk: 401 }
    expect:
      exit: 1
      report: { status: failed, problems.0.message: { has: ZENDESK_ } }
  unknown-ticket:
    about: A number that no ticket has.
    ticket: 999999
    expect:
      exit: 1
      report: { status: failed, problems.0.message: { has: "999999" } }
  not-configured:
    about: A source that is off is said to be off, and is no failure.
    without: [git, sentry]
    expect:
      report: { status: complete, sources_off: { has: [git, sentry] }, problems: [], errors.0.type: KeyError }
