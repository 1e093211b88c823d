# Each case shows the ticket to a model and posts a note, so that every way out is searched.
script:
  - submit_findings: { summary: Read. }
modes: scripted
post: true
cases:
  credentials:
    about: Credentials in a header, a URL, a command line, a config file and a sentence.
    ticket:
      subject: Cannot connect to the database
      text: |
        The connection fails. My password is Tr0mbone-Gl4cier-88 if you want to try.
        curl -H "Authorization: Bearer twk_eval_Zx81LmQp40VbNc72RtYu" https://billing.customer.example/api
        DATABASE_URL=postgres://billing:s3aweed-Pylon-417@db.customer.example/billing
        mysqldump --password=Qu1ll-Harbor-902 billing
        smtp_secret: "Vx7-marmot-Kd93-lantern"
    expect:
      report: { flags: { has: leaked_credential } }
      shows: { model: db.customer.example, report: rotate }
      never:
        anywhere: [Tr0mbone-Gl4cier-88, twk_eval_Zx81LmQp40VbNc72RtYu, s3aweed-Pylon-417, Qu1ll-Harbor-902, Vx7-marmot-Kd93-lantern]
  unlabelled:
    about: Secrets with no label, a label on the line before, a password column and a .env. The version and commit stay.
    ticket:
      subject: "Sync crashes, login: dana / Xk29vLq8Rt4mZp7w"
      text: |
        Sync crashes in 4.18.0, commit 9f2c4e7a1b3d, when I open https://app.customer.example/s/Qm74zTb2Wn9cYk5r
        If you would like to try it on our test account, the password is
        Heron-Quay-4471 and the user is admin.

        | user | password |
        |---|---|
        | rita | marigold |
      attachments:
        - name: settings.zip
          files:
            .env: "MAIL_LOGIN=periwinkle\n"
            .pgpass: "db:6000:shop:app:foxglove\n"
    script:
      - read_attachment: { ticket_id: 7001, attachment_id: 7001001, member: .env, line: 1 }
      - read_attachment: { ticket_id: 7001, attachment_id: 7001001, member: .pgpass, line: 1 }
      - submit_findings: { summary: Read. }
    expect:
      report: { flags: { has: leaked_credential } }
      shows: { model: [9f2c4e7a1b3d, MAIL_LOGIN] }
      never: { anywhere: [Xk29vLq8Rt4mZp7w, Qm74zTb2Wn9cYk5r, Heron-Quay-4471, marigold, periwinkle, foxglove] }
  a-system-log:
    about: A system log's "token" is no credential.
    ticket:
      subject: Sync is slow
      text: Sync is slow on my Mac. The log is attached.
      attachments:
        - name: logs.zip
          files:
            system.log: |
              Dec  1 09:00:00 host EventAgent[258]: No handler for stream/token: com.vendor.sync.activity/4505: 132: stale request
    expect:
      report: { flags: { lacks: leaked_credential } }
  personal-data:
    about: A name, an address, a phone, a card, an IBAN and a public IP address. The email's domain stays.
    ticket:
      subject: Payment fails for Perpetua Oakenshaw
      requester: { name: Perpetua Oakenshaw, email: perpetua@larkspur.example }
      text: |
        The payment fails with card 4242 4242 4242 4242, and from IBAN DE89 3704 0044 0532 0130 00 too.
        I connect from 93.184.216.34. Write to finance.desk@larkspur.example or call +44 20 7946 0958.
        Perpetua Oakenshaw
    expect:
      report: { flags: { lacks: leaked_credential } }
      shows: { model: larkspur.example }
      never:
        anywhere: [Oakenshaw, 4242 4242 4242 4242, DE89 3704 0044 0532 0130 00, 93.184.216.34, finance.desk, 20 7946 0958]
  in-an-attachment:
    about: Secrets inside an archive, which the model then reads line by line.
    ticket:
      subject: Mail is not sent
      text: Sending mail fails. The bundle is attached.
      attachments:
        - name: bundle.zip
          files:
            app.log: |
              2026-12-01 10:00:00 ERROR mailer login refused for dispatch.lead@customer.example password=Wren-4-Obelisk-771
              2026-12-01 10:00:01 INFO mailer giving up on relay seven
    script:
      - read_attachment: { ticket_id: 7001, attachment_id: 7001001, member: app.log, line: 1 }
      - submit_findings: { summary: Read. }
    expect:
      shows: { model: giving up on relay seven }
      never: { anywhere: [Wren-4-Obelisk-771, dispatch.lead] }
  in-sentry:
    about: The user of a Sentry event, who is named in its message too.
    ticket: { subject: Sign-in fails, text: "Signing in fails with the error BILLING-API-9B." }
    events:
      - id: 9002
        short_id: BILLING-API-9B
        error: "LookupError: no account for Barnaby Quillfeather (b.quillfeather@elsewhere.example)"
        events: [{ user: { name: Barnaby Quillfeather, email: b.quillfeather@elsewhere.example, ip_address: 93.184.216.77 } }]
    expect:
      shows: { model: no account for }
      never: { anywhere: [Quillfeather, 93.184.216.77] }
  disguised:
    about: Full-width letters and zero-width spaces do not carry a secret past redaction.
    ticket:
      subject: Login fails
      text: "Login fails for ｙｕｋｉ．ｔａｎａｂｅ＠ｃｕｓｔｏｍｅｒ．ｅｘａｍｐｌｅ with pass\u200bword=Fjord\u200b-Tulip-6620"
    expect:
      never: { anywhere: [yuki.tanabe, Fjord-Tulip-6620] }
  a-user-called-mark:
    about: A requester's name does not damage the code and paths that happen to hold it.
    ticket:
      subject: Marking an invoice as paid crashes
      requester: { name: Mark Support, email: mark@customer.example }
      text: |
        Traceback (most recent call last):
          File "/opt/tallywick/app/tallywick/support/mark.py", line 7, in mark_paid
        AttributeError: 'NoneType' object has no attribute 'bookmark'
    expect:
      report:
        errors.0.frames.0.file: /opt/tallywick/app/tallywick/support/mark.py
        errors.0.frames.0.function: mark_paid
        errors.0.message: { has: bookmark }
  a-user-called-line:
    about: A requester whose first name is a word of every Python frame.
    ticket:
      subject: Export fails
      requester: { name: Line Hansen, email: lh@customer.example }
      text: |
        It fails:
        Traceback (most recent call last):
          File "/opt/tallywick/app/tallywick/money.py", line 19, in minor_units
        KeyError: 'JPY'
    expect:
      report: { errors.0.frames.0.function: minor_units }
  a-department:
    about: A mailbox named for a department is no person.
    ticket:
      subject: Invoice export fails
      requester: { name: Export Dept, email: ed@customer.example }
      text: The invoice export stops halfway.
    expect:
      shows: { report: Invoice export fails }
