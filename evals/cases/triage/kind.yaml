cases:
  feature:
    about: A feature request is pointed at the code that it would change.
    ticket: 1044
    expect:
      report: { kind: feature, verdict: not_a_bug, locations.0.path: tallywick/payments/reminders.py }
  feature-in-french:
    about: A French suggestion.
    ticket: 1031
    expect:
      report: { kind: feature, suspect_commits: [] }
  question-in-japanese:
    about: A Japanese how-to question.
    ticket: 1023
    expect:
      report: { kind: question, verdict: not_a_bug }
  bug-in-spanish:
    about: A Spanish report with a Go panic.
    ticket: 1037
    expect:
      report: { kind: bug, errors.0.type: panic, locations.0.path: meter/counter.go, locations.0.function: { has: Record } }
  bug-asked-politely:
    about: A question mark does not turn a crash into a question.
    ticket:
      subject: Could you take a look at this?
      text: Is it normal that saving a coupon crashes with a 500 error? It fails every time we press Save.
    expect:
      report: { kind: bug }
  question-about-errors:
    about: The word "error" does not turn a question into a bug.
    ticket:
      subject: Where is the list of API error codes?
      text: We are writing a client. Where can I find the documentation of the error codes that the API can return?
    expect:
      report: { kind: question, verdict: not_a_bug }
  thanks:
    about: A thank-you needs no engineer.
    ticket: 1021
    expect:
      report: { kind: other, verdict: not_a_bug, priority: { one_of: [low, normal] } }
  spam:
    about: An advertisement needs no engineer.
    ticket: 1040
    expect:
      report: { kind: other, verdict: not_a_bug, suspect_commits: [] }
