# When the model fails, the rules' report is still printed, and says why it is partial.
ticket: 1039
modes: scripted
script:
  - submit_findings: { summary: The won is missing from the settlement table. }
cases:
  rejects-the-key:
    about: A bad key fails at once, naming its variable.
    provider: anthropic
    failing: { model: 401 }
    expect:
      exit: 3
      report: { status: partial, problems.0.message: { has: ANTHROPIC_API_KEY }, locations.0.path: tallywick/money.py }
  asks-for-an-hour:
    about: A rate limit that outlasts the budget is not waited for.
    provider: openai
    failing: { model: 429 }
    expect:
      exit: 3
      report: { status: partial, problems.*.server: [model], verdict: regression }
  invalid-findings:
    about: Findings that do not fit the schema go back for repair.
    script:
      - submit_findings: { summary: First try., priority: catastrophic }
      - submit_findings: { summary: Second try., priority: high }
    expect:
      report: { status: complete, summary: Second try., priority: high }
