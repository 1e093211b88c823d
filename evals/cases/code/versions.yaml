modes: rules
ticket: { subject: Customer search fails }
cases:
  short:
    about: A version with a v and no patch number.
    ticket: { text: Customer search fails on v4.17 with no results. }
    expect:
      report: { revisions.0.name: v4.17.0, revisions.0.chosen_by: ticket }
  edition-suffix:
    about: A version with an edition after it.
    ticket: { text: Customer search fails. We run 4.18.0-ee. }
    expect:
      report: { revisions.0.name: v4.18.0 }
  upgrade:
    about: Of two versions, the one upgraded to is the one that they run.
    ticket: { text: "Customer search fails since we upgraded from 4.16 to 4.17." }
    expect:
      report: { revisions.0.name: v4.17.0, verdict: regression }
  someone-elses:
    about: Another product's version is not taken for ours, even where it matches a tag.
    ticket: { text: Customer search fails with no results. We use Firefox 4.17 on Linux 4.15.0. }
    expect:
      report: { revisions.0.chosen_by: default }
  from-sentry:
    about: The release of the customer's own event outranks the version that they remember.
    ticket: { text: "It fails, I think on 4.15.0. Event ID 9b1de4c07a5f4e0c8d3b62f1a7c45e90" }
    expect:
      report: { revisions.0.name: v4.18.0, revisions.0.chosen_by: sentry }
