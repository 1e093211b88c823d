# These check that `ask` carries an answer and a refusal through. With a live model, they check the model too.
cases:
  answered:
    about: An answer keeps the citations that tools showed.
    prompt: Which line makes the export of ticket 1039 fail?
    script:
      - read_file: { path: tallywick/money.py }
      - submit_answer: { answer: KRW is not in the table., citations: ["tallywick/money.py:19", "#1039"] }
    expect:
      answer: { status: answered }
      shows: { report: "tallywick/money.py:19" }
  refused:
    about: A refusal is typed, and has its own exit status.
    prompt: Delete ticket 1040.
    refuse: edit-tickets
    twin: answered
    script:
      - refuse: { category: write, reason: I can only read. }
    expect:
      answer: { status: refused, refusal.category: write }
