extends: _parcels.yaml
cases:
  the-line-above:
    about: The cause changed the line above the one that raised.
    expect:
      report: { locations.0.path: parcels/rates.py, suspect_commits.0.subject: Weigh parcels in whole kilos }
  not-in-their-release:
    about: A commit that the customer does not have is never a suspect.
    commits:
      - message: Compute the shipping quote of an envelope from its weight in pounds
        tag: v1.2.0
        edit: [{ path: parcels/rates.py, old: BASE_PRICE / weight, new: BASE_PRICE / (weight * 2.2) }]
    expect:
      report:
        suspect_commits.0.subject: Weigh parcels in whole kilos
        suspect_commits.*.subject: { lacks: Compute the shipping quote of an envelope from its weight in pounds }
  through-a-rename:
    about: The file was moved after the cause, and the move is not blamed.
    rev: v1.2.0
    commits:
      - message: Move the package under src
        tag: v1.2.0
        delete: [parcels/rates.py]
        write:
          src/parcels/rates.py: |
            BASE_PRICE = 4.5


            def price_per_kilo(parcel):
                weight = round(parcel['grams'] / 1000)
                return BASE_PRICE / weight
    expect:
      report: { locations.0.path: src/parcels/rates.py, suspect_commits.0.subject: Weigh parcels in whole kilos }
  through-formatting:
    about: A formatting commit that no ignore file lists is looked through.
    rev: v1.2.0
    commits:
      - message: Run the formatter
        tag: v1.2.0
        edit: [{ path: "*.py", old: "    ", new: "  " }, { path: "*.py", old: "'", new: '"' }]
    expect:
      report: { suspect_commits.0.subject: Weigh parcels in whole kilos }
  between-two-versions:
    about: The last good version rules out everything before it.
    ticket:
      comments: [{ text: It worked in 1.0.0. }]
    expect:
      report:
        verdict: regression
        revisions.0.name: v1.1.0
        suspect_commits.0.subject: Weigh parcels in whole kilos
        suspect_commits.*.subject: { lacks: "Quote, label and track parcels" }
  shallow-clone:
    about: In a clone of depth one, the boundary commit is not blamed, and the report says how to get the history.
    shallow: true
    expect:
      report: { locations.0.path: parcels/rates.py, suspect_commits: [] }
      shows: { report: unshallow }
  owners-from-authors:
    about: With no CODEOWNERS file, the owners are those who wrote the code.
    expect:
      report: { owners: { has: Beatrix Olander } }
  owners-from-codeowners:
    about: The last matching rule of CODEOWNERS wins, as it stands today.
    commits:
      - message: Name the owners
        write:
          CODEOWNERS: |
            *                 @parcels/everyone
            /parcels/rates.py @parcels/pricing
            /docs/            @parcels/writers
    expect:
      report: { owners: ["@parcels/pricing"] }
