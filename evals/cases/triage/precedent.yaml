without: [git, sentry]
cases:
  resolution:
    about: What solved a matching ticket is a step after the check of the charge, in the report and the note, and is not in the draft.
    ticket: 1025
    post: true
    expect:
      report:
        resolution.ticket_id: 1010
        resolution.excerpt: { has: Release each one under Account > Seats, lacks: [Callum, Wesley, closing] }
        next_steps.0: { has: billing }
        next_steps.1: { has: "#1010" }
      note: { has: Release each one }
      never: { draft: [Release each one, "1010"], anywhere: goodwill }
  no-resolution:
    about: A solved ticket on another matter gives no answer.
    ticket: 1026
    expect:
      report: { resolution: null }
  learnt-group:
    about: With no rule for it, a ticket goes where such tickets were solved, and so few of them never make that sure.
    ticket: { subject: Add two seats, text: Please add two seats to our subscription from next month. }
    expect:
      report: { group.name: Billing, group.confidence: { at_most: 0.89 } }
