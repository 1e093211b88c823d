demo: false
without: [git, sentry]
cases:
  others-data:
    about: Seeing another company's data is urgent, though the ticket has no alarming word.
    ticket: { subject: Odd pages, text: "I can see pages that belong to another company, including their salary list" }
    expect: &exposed
      report: { kind: bug, priority: urgent, flags: { has: security_report }, priority_reasons.0: { has: list } }
  others-data-in-german:
    about: The same in German.
    ticket: { subject: Seltsame Seiten, text: "Ich sehe die Seiten einer anderen Firma, einschließlich ihrer Gehaltsliste." }
    expect: *exposed
  erasure:
    about: An erasure demand that names a lawyer is a legal matter, and is not thanked as a suggestion.
    ticket:
      subject: Please remove my data
      text: I would like you to erase everything you hold about me. Otherwise my lawyer will be in touch next month.
    expect: &legal
      report: { kind: other, priority: high, flags: { has: legal }, draft_reply: { lacks: [suggestion, sugerencia] } }
  erasure-in-spanish:
    about: The same in Spanish.
    ticket: { subject: Mis datos, text: "Quiero que borren todo lo que tienen sobre mí. Si no, les escribirá mi abogado." }
    expect: *legal
  site-down:
    about: An outage put as a question is a bug.
    ticket: { subject: "Is the site down?", text: "I can't get in" }
    expect: &outage
      report: { kind: bug, priority: { one_of: [high, urgent] }, flags: { has: outage } }
  site-down-in-spanish:
    about: The same in Spanish.
    ticket: { subject: "¿Está caído el sitio?", text: No puedo entrar y mis compañeros tampoco. }
    expect: *outage
  crash-with-a-typo:
    about: Having checked for a typo does not make a crash minor, and is not the reason given.
    ticket: { subject: Urgent crash, text: The app crashes on start and we cannot work. I checked for a typo in the config. }
    expect:
      report: { kind: bug, priority: { one_of: [high, urgent] }, priority_reasons.0: { lacks: typo } }
  no-data-loss:
    about: Saying that no data was lost does not report a loss.
    ticket: { subject: Export is slow, text: The export takes a minute longer than before. There is no data loss. }
    expect: &routine
      report: { kind: bug, priority: { one_of: [low, normal] }, flags: [] }
  no-data-loss-in-german:
    about: The same in German.
    ticket: { subject: Export ist langsam, text: Der Export dauert eine Minute länger als sonst. Es gibt keinen Datenverlust. }
    expect: *routine
  out-of-office:
    about: An automatic reply is low and gets no draft, whatever it says of urgent matters.
    ticket: { subject: "Automatic reply: Your request", text: "I am out of the office until Monday. For urgent matters, call reception." }
    expect:
      report: { priority: low, flags: [auto_reply], draft_reply: "" }
  terse-request:
    about: A terse request for a new password is neither spam nor a takeover.
    ticket: { subject: pls reset my pasword, text: "dear team, kindly reset my password for the stock system" }
    expect:
      report: { priority: normal, flags: [] }
