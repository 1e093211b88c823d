post: true
cases:
  posted:
    about: One private note, naming the code and the cause.
    ticket: 1042
    expect:
      report: { note: posted }
      note: { has: [money.py, settlement table] }
      never: { anywhere: [hana.morikawa@, 415 555 0142] }
  once:
    about: A rerun with no new comment adds no second note.
    ticket: 1028
    repeat: 2
    expect:
      report: { note: already_posted }
      notes: 1
  closed-ticket:
    about: A closed ticket takes no note, and the report is still printed.
    ticket: 1014
    expect:
      exit: 1
      notes: 0
      report: { kind: question, note: failed, problems.0.message: { has: closed } }
