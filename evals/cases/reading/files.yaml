modes: rules
cases:
  email:
    about: A saved email in Latin-1 and quoted-printable, with its log attached.
    file: _import.eml
    expect:
      report:
        ticket.subject: Verlängerung schlägt fehl
        errors.0.type: ValueError
        revisions.0.name: v4.17.0
        locations.0.function: add_months
      never: { anywhere: u.eschenbach@ }
  markdown:
    about: A Markdown file, whose first line is the subject. The ticket source still supplies similar tickets.
    file: _search.md
    expect:
      report: { ticket.subject: Customer search no longer finds partial names, similar_tickets.0.id: 1028 }
