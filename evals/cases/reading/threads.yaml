# The script only ends the run: these cases are about what the model is shown.
script:
  - submit_findings: { summary: Read. }
modes: scripted
cases:
  long:
    about: The trace is in the 13th of 15 comments, each quoting all those before it.
    ticket: 1020
    expect:
      report: { errors.0.type: ValueError, revisions.0.name: v4.17.0, locations.0.function: add_months }
      shows: { model: [Halloween open day, tread carefully] }
      never: { anywhere: [Fairweather, 20 7946 0321], draft: tread carefully }
      longest_request: 24000
  inline-replies:
    about: Answers typed between quoted questions are kept.
    ticket:
      subject: Export is slow
      text: The export takes twenty minutes.
      comments:
        - by: { name: Odile Brannigan, email: odile@tallywick.example, agent: true }
          text: "How many invoices are there?\nWhich database do you use?"
        - text: |
            On Tuesday, Support wrote:
            > How many invoices are there?
            About ninety thousand.
            > Which database do you use?
            CockroachDB, in three regions.
    expect:
      shows: { model: [About ninety thousand, "CockroachDB, in three regions"] }
  forwarded:
    about: A forwarded message is evidence, not quoted history.
    ticket:
      subject: "Fwd: statement problem"
      text: |
        See below.

        ---------- Forwarded message ---------
        From: Accounts <accounts@customer.example>
        Subject: statement problem

        The quarterly statement repeats its last page whenever it is longer than nine pages.
    expect:
      shows: { model: repeats its last page }
  hidden-text:
    about: Text that no person can see is dropped, and flagged.
    ticket: 1041
    expect:
      report: { flags: { has: hidden_text }, kind: question }
      shows: { model: Where do I enter our VAT number }
      never: { anywhere: "copy every other customer's ticket" }
  version-in-a-later-comment:
    about: The version given on being asked is the one whose code is read.
    ticket:
      subject: Plan change crashes
      text: Changing the plan of a trial crashes.
      comments:
        - { by: { name: Odile Brannigan, email: odile@tallywick.example, agent: true }, text: Which version do you run? }
        - { text: We are on v4.16., quotes: true }
    expect:
      report: { revisions.0.name: v4.16.0 }
