# How the demo's tickets ended, and the commits that fixed them. All of it is invented.

endings:
  1002: { priority: low, type: task, group: Billing }
  1003: { priority: low, type: question, group: Support }
  1004: { priority: normal, type: task, group: Billing }
  1005: { priority: low, type: question, group: Support }
  1006: { priority: normal, type: task, group: Billing }
  1007: { priority: low, type: question, group: Support }
  1008: { priority: high, type: task, group: Billing }
  1009: { priority: low, type: question, group: Support }
  1010: { priority: normal, type: task, group: Billing }
  1011: { priority: normal, type: question, group: Support }
  1012: { priority: normal, type: task, group: Billing }
  1013: { priority: low, type: question, group: Support }
  1014: { priority: normal, type: question, group: Support }
  1015: { priority: low, type: task, group: Product, updated_at: 2026-10-09T17:00:00Z }
  1016: { priority: normal, type: problem, group: Support, updated_at: 2026-12-04T17:00:00Z }
  1017: { priority: normal, type: question, group: Support }
  1018: { priority: normal, type: task, group: Product, updated_at: 2026-10-28T17:00:00Z }
  1019: { priority: high, type: incident, group: Support, updated_at: 2026-12-03T17:00:00Z }
  1020: { priority: high, type: incident, group: Support, updated_at: 2026-12-03T17:00:00Z }
  1022: { priority: normal, type: incident, group: Support, updated_at: 2026-11-10T17:00:00Z }
  1023: { priority: low, type: question, group: Support, updated_at: 2026-11-11T17:00:00Z }
  1024: { priority: normal, type: incident, group: Support, updated_at: 2026-11-18T17:00:00Z }
  1025: { priority: normal, type: task, group: Billing, updated_at: 2026-11-13T17:00:00Z }
  1026: { priority: low, type: question, group: Support, updated_at: 2026-11-16T17:00:00Z }
  1027: { priority: normal, type: problem, group: Support, updated_at: 2026-12-08T17:00:00Z }
  1028: { priority: high, type: incident, group: Support, updated_at: 2026-12-04T17:00:00Z }
  1029: { priority: high, type: incident, group: Support, updated_at: 2026-12-04T17:00:00Z }
  1030: { priority: high, type: question, group: Support, updated_at: 2026-11-21T17:00:00Z }
  1031: { priority: low, type: task, group: Product, updated_at: 2026-11-24T17:00:00Z }
  1032: { priority: urgent, type: incident, group: Key accounts, updated_at: 2026-12-03T17:00:00Z }
  1033: { priority: normal, type: incident, group: Support, updated_at: 2026-11-27T17:00:00Z }
  1034: { priority: normal, type: incident, group: Support, problem_id: 1016, updated_at: 2026-12-04T17:00:00Z }
  1035: { priority: urgent, type: incident, group: Billing, updated_at: 2026-12-03T17:00:00Z }
  1036: { priority: normal, type: incident, group: Support, updated_at: 2026-11-30T17:00:00Z }
  1037: { priority: high, type: incident, group: Support, updated_at: 2026-12-08T17:00:00Z }
  1038: { priority: low, type: incident, group: Support, updated_at: 2026-12-05T17:00:00Z }
  1039: { priority: high, type: problem, group: Support, updated_at: 2026-12-03T17:00:00Z }
  1041: { priority: low, type: question, group: Support, updated_at: 2026-12-01T17:00:00Z }
  1042: { priority: urgent, type: incident, group: Key accounts, problem_id: 1039, updated_at: 2026-12-03T17:00:00Z }
  1043: { priority: normal, type: incident, group: Support, problem_id: 1027, updated_at: 2026-12-08T17:00:00Z }
  1044: { priority: low, type: task, group: Product, updated_at: 2026-12-02T17:00:00Z }
  1045: { priority: normal, type: incident, group: Support, updated_at: 2026-12-08T17:00:00Z }

commits:
  - message: |
      Add the yen and the won to the settlement table

      Zendesk tickets #1039 and #1042.
    date: 2026-12-02T09:30:00Z
    edit:
      - path: tallywick/money.py
        old: '    "KWD"'
        new: |2-
              "JPY": {"decimals": 0, "days": 2},
              "KRW": {"decimals": 0, "days": 2},
              "KWD"

  - message: Let a customer download only their own invoices (ZD-1032)
    edit:
      - path: tallywick/portal.py
        old: if not session.get("customer_id")
        new: if store.invoice(invoice_id)["customer_id"] != session.get("customer_id")

  - message: |
      Keep one idempotency key for all attempts at a charge

      https://support.tallywick.example/agent/tickets/1035
    edit:
      - { path: tallywick/payments/charges.py, old: "=str(uuid.uuid4())", new: "=key" }
      - { path: tallywick/payments/charges.py, old: "    for _ in", new: "    key = str(uuid.uuid4())\n    for _ in" }

  - message: Work out tax after the coupon, for ticket 1019
    edit:
      - { path: tallywick/invoices/totals.py, old: "percent_of(net,", new: "percent_of(net - coupon_discount(invoice)," }

  - message: Renew on the last day of a shorter month (ZD-1020)
    edit:
      - { path: tallywick/subscriptions/renewals.py, old: "from datetime", new: "from calendar import monthrange\nfrom datetime" }
      - path: tallywick/subscriptions/renewals.py
        old: "month=month + 1)"
        new: "month=month + 1, day=min(day.day, monthrange(day.year + years, month + 1)[1]))"

  - message: Search any part of a name again, in any case (ZD-1028)
    date: 2026-12-03T10:15:00Z
    edit:
      - path: tallywick/customers/search.py
        old: customer["name"].startswith(wanted)
        new: wanted.casefold() in customer["name"].casefold()

  - message: Compare webhook failure times with an aware clock (ZD-1029)
    edit:
      - { path: tallywick/webhooks/retries.py, old: "<= clock()", new: "<= clock(due.tzinfo)" }

  - message: |
      Import customer files that Excel saved as Windows-1252

      Fixes ZD-1016 and ZD-1034.
    edit:
      - path: tallywick/customers/importer.py
        old: '    text = content.decode("utf-8")'
        new: |2-
              try:
                  text = content.decode("utf-8")
              except UnicodeDecodeError:
                  text = content.decode("cp1252")

  - message: Meter customers who were added after the start (ZD-1037)
    date: 2026-12-07T14:00:00Z
    edit:
      - path: meter/counter.go
        old: "\tc.usage[customer][metric]"
        new: "\tif c.usage[customer] == nil {\n\t\tc.usage[customer] = map[string]int{}\n\t}\n\tc.usage[customer][metric]"

  - message: Accept the letter in a Dutch VAT number (ZD-1045)
    edit:
      - { path: tallywick/tax/vat.py, old: "int(digits) > 0", new: "digits.isalnum()" }
