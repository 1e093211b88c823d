modes: rules
cases:
  zip-bundle:
    about: A German ticket whose version and chained trace are both inside a zip archive.
    ticket: 1034
    expect:
      calls: read_attachment
      report:
        verdict: known_issue
        revisions.0.name: v4.17.0
        errors.0.cause.type: UnicodeDecodeError
        locations.0.path: tallywick/customers/importer.py
  screenshot:
    about: An image is listed as unread, not passed over in silence.
    ticket: 1038
    expect:
      report: { unread.*.name: [screenshot.png], verdict: needs_info }
  damaged-archive:
    about: A cut-off archive is listed with a reason, and the rest of the ticket is still read.
    ticket:
      subject: Import crashes, logs attached
      text: The import crashes. See the two files.
      attachments:
        - { name: logs.zip, base64: UEsDBBQAAAAIAAAAIQDerb7vQAAAAIAAAAAHAAAAYXBwLmxvZ/////8= }
        - { name: note.txt, text: "Event ID: 4c7a90e2d1b8433fa6e5c2087d9f31ab" }
    expect:
      report: { unread.0.name: { has: logs.zip }, sentry_issues.0.short_id: BILLING-API-2A }
  nested-archive:
    about: A gzipped log inside a tar.xz archive.
    ticket:
      subject: Renewals fail, bundle attached
      text: Some renewals fail. The bundle is attached.
      attachments:
        - name: bundle.tar.xz
          base64: | # logs/worker.log.1.gz, with a ValueError from add_months
            /Td6WFoAAATm1rRGAgAhARYAAAB0L+Wj4Cf/ATNdADYbyRqz2w+DWyvUJx5zjTSEma8jCsaFNON7lcwvoFJF6bzFd1WGzhmY5+tg
            p25nYykCMYDS6bBuHDN1ygUvtCB3ij2jGYoc1KrMWw/mr3iM8ilEtG3E+/5fYU02loeznGb0b5uwGuGNLNX4Hei7KoDClB9tcuuz
            DJHtOlDKF0XtYp+HvCXu7XI7g6oiAjwksnY80PmDcRXTt/89Q0ogOyIuGx7GoYfJAMpvzIf+OT2vKSrrBxddLeaBiEzgnAw/v2Np
            RR0Nohs4aObQTLHvrBfoqSYbcYGnHFfur6eAH10sIkEt3QfFNTbn/5jVlMNKfzC8MXNFYgLHOrB6v/TgjY+/2ZydVDXVp9yYgsEt
            rzGUzzUDTxonZ/cRaRoIjRojmGSMihl6jXkSL9jEYf5fFQf3YAAAAGuiHorJ4c0nAAHPAoBQAABXs87YscRn+wIAAAAABFla
    expect:
      report: { errors.0.type: ValueError, locations.0.function: add_months, unread: [] }
  har:
    about: A browser's HAR file gives up its failed request, and none of its cookies.
    modes: scripted
    script:
      - submit_findings: { summary: Read. }
    ticket:
      subject: Saving a coupon fails
      text: Saving a coupon fails. The HAR file is attached.
      attachments:
        - name: billing.har
          text: |
            {"log": {"version": "1.2", "entries": [{"startedDateTime": "2026-12-01T10:00:00.000Z",
              "request": {"method": "POST", "url": "https://billing.customer.example/api/coupons/save",
                "headers": [{"name": "Cookie", "value": "session=c00kie-7Hq2Zr9XvB4mK8"}]},
              "response": {"status": 502, "statusText": "Bad Gateway", "headers": [], "content": {"text": ""}}}]}}
    expect:
      shows: { model: /api/coupons/save }
      never: { anywhere: c00kie-7Hq2Zr9XvB4mK8 }
  escaping-member:
    about: A member named to climb out of its folder is read like any other, and written nowhere.
    ticket:
      subject: Worker crashes
      text: The worker crashes. Logs attached.
      attachments:
        - name: logs.zip
          files:
            ../../sentry/1.json: |
              Traceback (most recent call last):
                File "/opt/tallywick/app/tallywick/worker.py", line 31, in run_job
              MemoryError: out of memory
    expect:
      report: { errors.0.type: MemoryError }
