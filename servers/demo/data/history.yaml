# The Git history of Tallywick, an invented billing product. Its people are invented too, and its bugs are deliberate.
# Each entry is a servers.demo.repository.CommitSpec.

- message: Import the billing service
  author: &ines Ines Valcourt <ines@tallywick.example>
  date: 2026-04-06T09:12:00Z
  write:
    README.md: |
      # Tallywick

      Invoices, subscriptions and payments, self-hosted or in the cloud.

      Tallywick is an invented product: it exists only as the demo of ticket-triage-agent.

      | Folder | Holds |
      |---|---|
      | `tallywick/` | the API and the background worker (Python) |
      | `web/` | the dashboard (JavaScript) |
      | `meter/` | the usage meter (Go) |
    .env: |
      DATABASE_URL=postgres://tallywick:demo-only-Kx83hWq1@db.internal.example/tallywick
      SMTP_PASSWORD=demo-only-p7Rv2mLc
    CHANGELOG.md: |
      # Changelog
    tallywick/__init__.py: |
      __version__ = '4.14.0'
    tallywick/worker.py: |
      """Runs background jobs, one JSON object a line."""

      import json
      import logging
      import sys

      from tallywick.exports import invoice_csv

      log = logging.getLogger('tallywick.worker')

      HANDLERS = {
          'export_invoices': invoice_csv.export_invoices,
      }


      def run_job(job):
          handler = HANDLERS[job['kind']]
          try:
              return handler(**job['args'])
          except Exception:
              log.exception('job %s failed', job['kind'])


      if __name__ == '__main__':
          for line in sys.stdin:
              run_job(json.loads(line))
    tallywick/money.py: |
      """Amounts are integers, in the smallest unit of their currency."""

      from decimal import Decimal

      ZERO_DECIMAL = {'CLP', 'ISK', 'JPY', 'KRW', 'VND'}


      def minor_units(currency):
          """How many digits follow the decimal point."""
          return 0 if currency in ZERO_DECIMAL else 2


      def format_amount(amount, currency):
          digits = minor_units(currency)
          return f'{Decimal(amount).scaleb(-digits):.{digits}f}'


      def percent_of(amount, percent):
          return int((Decimal(amount) * Decimal(percent) / 100).to_integral_value())
    tallywick/invoices/totals.py: |
      """The subtotal, tax and total of an invoice."""

      from tallywick.money import percent_of


      def subtotal(invoice):
          return sum(line['unit_price'] * line['quantity'] for line in invoice['lines'])


      def invoice_total(invoice):
          net = subtotal(invoice)
          tax = percent_of(net, invoice.get('tax_rate', 0))
          return net + tax
    tallywick/invoices/numbering.py: |
      """Invoice numbers run without gaps within a year, as auditors require."""


      def next_number(prefix, year, last_number):
          last_year, sequence = last_number.split('-')[-2:]
          sequence = int(sequence) + 1 if int(last_year) == year else 1
          return f'{prefix}-{year}-{sequence:05d}'
    tallywick/exports/invoice_csv.py: |
      """Exports invoices as CSV, for accounting systems."""

      import csv
      import io

      from tallywick.invoices.totals import invoice_total
      from tallywick.money import format_amount

      COLUMNS = ['number', 'customer', 'currency', 'total']


      def invoice_row(invoice):
          total = format_amount(invoice_total(invoice), invoice['currency'])
          return [invoice['number'], invoice['customer'], invoice['currency'], total]


      def export_invoices(invoices):
          output = io.StringIO()
          writer = csv.writer(output)
          writer.writerow(COLUMNS)
          for invoice in invoices:
              writer.writerow(invoice_row(invoice))
          return output.getvalue()
    migrations/001_initial.sql: |
      CREATE TABLE customers (id bigint PRIMARY KEY, account_id bigint NOT NULL, name text NOT NULL, email text);
      CREATE TABLE invoices (
          id bigint PRIMARY KEY,
          customer_id bigint NOT NULL REFERENCES customers,
          number text NOT NULL UNIQUE,
          currency char(3) NOT NULL,
          status text NOT NULL DEFAULT 'draft'
      );
    tests/test_money.py: |
      from tallywick.money import format_amount, percent_of


      def test_amounts_show_their_minor_units():
          assert format_amount(1999, 'EUR') == '19.99'


      def test_percentages_round_to_even():
          assert percent_of(250, 21) == 52

- message: |
    Remove the committed .env

    Both passwords have been rotated.
  author: &tomas Tomas Okonjo-Reid <tomas@tallywick.example>
  date: 2026-04-08T14:03:00Z
  delete: [.env]
  write:
    .gitignore: |
      .env
      __pycache__/

- message: Add subscription renewals and plan changes
  name: subscriptions
  author: &priya Priya Lindqvist <priya@tallywick.example>
  date: 2026-04-15T10:41:00Z
  write:
    tallywick/subscriptions/renewals.py: |
      """Moves subscriptions on to their next billing period."""

      from datetime import date

      MONTHS = {'monthly': 1, 'quarterly': 3, 'yearly': 12}


      def add_months(day, months):
          years, month = divmod(day.month - 1 + months, 12)
          return day.replace(year=day.year + years, month=month + 1)


      def renew_subscription(subscription):
          start = date.fromisoformat(subscription['period_end'])
          end = add_months(start, MONTHS[subscription['interval']])
          return {**subscription, 'period_start': str(start), 'period_end': str(end)}
    tallywick/subscriptions/proration.py: |
      """Credits the unused part of a billing period when the plan changes."""

      from datetime import date


      def unused_fraction(start, end, today):
          period_days = (end - start).days
          return (end - today).days / period_days


      def change_plan(subscription, new_price, on):
          start = date.fromisoformat(subscription['period_start'])
          end = date.fromisoformat(subscription['period_end'])
          unused = unused_fraction(start, end, date.fromisoformat(on))
          return round((new_price - subscription['price']) * unused)
  edit:
    - path: tallywick/worker.py
      old: "import invoice_csv\n"
      new: "import invoice_csv\nfrom tallywick.subscriptions import proration, renewals\n"
    - path: tallywick/worker.py
      old: "HANDLERS = {\n"
      new: |
        HANDLERS = {
            'change_plan': proration.change_plan,
            'renew_subscription': renewals.renew_subscription,

- message: Import customers from a CSV file
  name: customer-import
  author: *tomas
  date: 2026-04-22T16:20:00Z
  write:
    tallywick/customers/importer.py: |
      """Imports customers from an uploaded CSV file."""

      import base64
      import csv


      class ImportFailed(Exception):
          pass


      def read_rows(content):
          text = content.decode('utf-8')
          return list(csv.DictReader(text.splitlines()))


      def import_customers(upload):
          try:
              rows = read_rows(base64.b64decode(upload))
          except ValueError as error:
              raise ImportFailed('the customer file could not be read') from error
          return [{'name': row['name'], 'email': row.get('email')} for row in rows]
    tallywick/customers/search.py: |
      """Finds customers for the search box."""


      def search_customers(customers, query):
          wanted = query.strip().casefold()
          return [customer for customer in customers if wanted in customer['name'].casefold()]
  edit:
    - path: tallywick/worker.py
      old: "from tallywick.exports"
      new: "from tallywick.customers import importer\nfrom tallywick.exports"
    - path: tallywick/worker.py
      old: "HANDLERS = {\n"
      new: "HANDLERS = {\n    'import_customers': importer.import_customers,\n"

- message: Charge cards, and remind customers of overdue invoices
  name: payments
  author: &marek Marek Adeyemi <marek@tallywick.example>
  date: 2026-04-29T11:05:00Z
  write:
    tallywick/payments/charges.py: |
      """Charges a saved card through the payment gateway."""

      import uuid

      ATTEMPTS = 3


      class GatewayTimeout(Exception):
          pass


      def charge_card(gateway, card, amount, currency):
          for _ in range(ATTEMPTS):
              try:
                  return gateway.charge(card, amount, currency, idempotency_key=str(uuid.uuid4()))
              except GatewayTimeout:
                  continue
          raise GatewayTimeout(f'no answer after {ATTEMPTS} attempts')
    tallywick/payments/reminders.py: |
      """Emails customers whose invoices are overdue."""

      REMINDER_DAYS = (3, 10, 21)


      def needs_reminder(invoice, today):
          if invoice['status'] == 'paid':
              return False
          return (today - invoice['due_date']).days in REMINDER_DAYS


      def send_overdue_reminders(invoices, mailer, today):
          for invoice in invoices:
              if needs_reminder(invoice, today):
                  mailer.send('overdue_reminder', invoice)

- message: Render invoices as PDF, and serve them in the customer portal
  name: portal
  author: *ines
  date: 2026-05-06T13:37:00Z
  write:
    tallywick/invoices/pdf.py: |
      """Lays out the text of an invoice PDF."""

      from tallywick.invoices.totals import invoice_total
      from tallywick.money import format_amount

      ADDRESS_FIELDS = ('street', 'city', 'postcode', 'country')


      def address_block(address):
          return [address[field].strip() for field in ADDRESS_FIELDS]


      def render_invoice(invoice):
          lines = ['Invoice ' + invoice['number'], *address_block(invoice['address'])]
          lines.append('Total ' + format_amount(invoice_total(invoice), invoice['currency']))
          return lines
    tallywick/portal.py: |
      """The pages that customers of an account see."""

      from tallywick.invoices.pdf import render_invoice


      def list_invoices(store, session):
          return store.invoices(customer_id=session['customer_id'])


      def download_invoice(store, session, invoice_id):
          """GET /portal/invoices/<invoice_id>/download"""
          if not session.get('customer_id'):
              raise PermissionError('sign in first')
          return render_invoice(store.invoice(invoice_id))
  edit:
    - path: tallywick/worker.py
      old: "import invoice_csv\n"
      new: "import invoice_csv\nfrom tallywick.invoices import pdf\n"
    - path: tallywick/worker.py
      old: "HANDLERS = {\n"
      new: "HANDLERS = {\n    'render_invoice': pdf.render_invoice,\n"

- message: Deliver webhooks, with retries
  author: *marek
  date: 2026-05-13T09:58:00Z
  write:
    tallywick/webhooks/retries.py: |
      """Decides when a failed webhook delivery is tried again."""

      from datetime import datetime, timedelta

      BACKOFF_MINUTES = (1, 5, 30, 120)


      def retry_is_due(delivery):
          failed_at = datetime.fromisoformat(delivery['failed_at'])
          due = failed_at + timedelta(minutes=BACKOFF_MINUTES[delivery['attempts']])
          return due <= datetime.now()


      def retry_webhooks(deliveries):
          return [delivery['id'] for delivery in filter(retry_is_due, deliveries)]
    tallywick/webhooks/payloads.py: |
      """What a webhook tells its receiver."""

      import hashlib
      import hmac


      def subscription_payload(subscription):
          return {'id': subscription['id'], 'plan': subscription['plan_id']}


      def sign(body, secret):
          return hmac.new(secret, body, hashlib.sha256).hexdigest()
  edit:
    - path: tallywick/worker.py
      old: "import proration, renewals\n"
      new: "import proration, renewals\nfrom tallywick.webhooks import payloads, retries\n"
    - path: tallywick/worker.py
      old: "HANDLERS = {\n"
      new: |
        HANDLERS = {
            'retry_webhooks': retries.retry_webhooks,
            'subscription_webhook': payloads.subscription_payload,

- message: Add the revenue chart to the dashboard
  name: revenue-chart
  author: &noor Noor Castellan <noor@tallywick.example>
  date: 2026-05-20T15:26:00Z
  write:
    web/package.json: |
      { "name": "tallywick-web", "private": true, "type": "module" }
    web/src/revenueChart.js: |
      // The bars of the monthly revenue chart.

      function barLabel(month, revenue) {
        return `${month}: ${revenue[month].toFixed(2)}`;
      }

      export function revenueChart(months, revenue) {
        const bars = [];
        for (const month of months) {
          bars.push({ label: barLabel(month, revenue), height: revenue[month] });
        }
        return bars;
      }
    web/src/dashboard.js: |
      import { revenueChart } from "./revenueChart.js";

      export function renderDashboard(report) {
        const chart = revenueChart(report.months, report.revenue);
        return { title: "Overview", chart, overdue: report.overdue ?? 0 };
      }

- message: Check VAT numbers, and name the owners of the code
  author: *priya
  date: 2026-05-27T08:49:00Z
  write:
    tallywick/tax/vat.py: |
      """VAT rates, and the reverse charge between EU businesses."""

      RATES = {'DE': 19, 'ES': 21, 'FR': 20, 'IE': 23, 'NL': 21}


      def check_vat_number(number):
          country, digits = number[:2], number[2:]
          return country in RATES and int(digits) > 0


      def vat_rate(seller_country, buyer_country, vat_number=None):
          if vat_number and buyer_country != seller_country:
              return 0
          return RATES.get(buyer_country, 0)
    .github/CODEOWNERS: |
      *                          @tallywick/platform
      /tallywick/money.py        @tallywick/payments
      /tallywick/payments/       @tallywick/payments
      /tallywick/invoices/       @tallywick/invoicing
      /tallywick/exports/        @tallywick/invoicing
      /tallywick/tax/            @tallywick/invoicing
      /tallywick/subscriptions/  @tallywick/subscriptions
      /tallywick/portal.py       @tallywick/invoicing @tallywick/security
      /web/                      @tallywick/frontend
      /meter/                    @tallywick/subscriptions
  edit:
    - path: tallywick/worker.py
      old: "import proration, renewals\n"
      new: "import proration, renewals\nfrom tallywick.tax import vat\n"
    - path: tallywick/worker.py
      old: "HANDLERS = {\n"
      new: "HANDLERS = {\n    'check_vat_number': vat.check_vat_number,\n"

- message: Release 4.15.0
  author: *ines
  date: 2026-06-02T10:00:00Z
  tag: v4.15.0
  edit:
    - { path: tallywick/__init__.py, old: 4.14.0, new: 4.15.0 }
    - path: CHANGELOG.md
      old: "# Changelog\n"
      new: "# Changelog\n\n## 4.15.0\n\n- Subscriptions, the customer portal, webhooks and the dashboard.\n"

- message: |
    Fix TypeError in webhook retries

    Failure times carry an offset, so they must be compared with an aware time.
  name: webhook-fix
  author: *marek
  date: 2026-06-17T12:14:00Z
  edit:
    - { path: tallywick/webhooks/retries.py, old: "datetime, timedelta\n", new: "datetime, timedelta, timezone\n" }
    - { path: tallywick/webhooks/retries.py, old: datetime.now(), new: datetime.now(timezone.utc) }

- message: Support percentage coupons on invoices
  name: coupons
  author: *priya
  date: 2026-07-01T14:52:00Z
  edit:
    - path: tallywick/invoices/totals.py
      old: "def invoice_total(invoice):\n"
      new: |
        def coupon_discount(invoice):
            return percent_of(subtotal(invoice), invoice.get('coupon_percent', 0))


        def invoice_total(invoice):
    - { path: tallywick/invoices/totals.py, old: return net + tax, new: return net + tax - coupon_discount(invoice) }

- message: Document exports, webhooks and API keys
  author: *noor
  date: 2026-07-14T09:30:00Z
  write:
    docs/admin.md: |
      # Running Tallywick

      ## Exports

      Billing > Export writes one CSV row for each invoice. The worker logs to `/var/log/tallywick/worker.log`.

      ## Webhooks

      Each request is signed with HMAC-SHA256. A failed delivery is tried again after 1, 5, 30 and 120 minutes.

      ## API keys

      Make and revoke keys under Settings > API. Send one as a bearer token.

- message: Release 4.16.0
  author: *ines
  date: 2026-07-28T10:00:00Z
  tag: v4.16.0
  edit:
    - { path: tallywick/__init__.py, old: 4.15.0, new: 4.16.0 }
    - path: CHANGELOG.md
      old: "# Changelog\n"
      new: "# Changelog\n\n## 4.16.0\n\n- Percentage coupons.\n- Failed webhooks are retried again.\n"

- message: Add the usage meter
  name: meter
  author: *tomas
  date: 2026-08-12T11:18:00Z
  write:
    meter/go.mod: |
      module tallywick.example/meter

      go 1.21
    meter/counter.go: |
      package main

      // Counter adds up metered usage, by customer and then by metric.
      type Counter struct {
      	usage map[string]map[string]int
      }

      func NewCounter(customers []string) *Counter {
      	counter := &Counter{usage: map[string]map[string]int{}}
      	for _, customer := range customers {
      		counter.usage[customer] = map[string]int{}
      	}
      	return counter
      }

      func (c *Counter) Record(customer, metric string, quantity int) {
      	c.usage[customer][metric] += quantity
      }
    meter/main.go: |
      // The meter reads "customer metric quantity" lines, for the customers named as its arguments.
      package main

      import (
      	"fmt"
      	"os"
      )

      func main() {
      	counter := NewCounter(os.Args[1:])
      	var customer, metric string
      	var quantity int
      	for {
      		if _, err := fmt.Scan(&customer, &metric, &quantity); err != nil {
      			break
      		}
      		counter.Record(customer, metric, quantity)
      	}
      	fmt.Println(counter.usage)
      }

- message: |
    Fix ZeroDivisionError when changing plan in a zero-day period

    A trial that is ended on the day it began has a billing period of no days, so proration divided by zero.
  name: proration-fix
  author: *priya
  date: 2026-08-26T15:44:00Z
  edit:
    - path: tallywick/subscriptions/proration.py
      old: "    period_days = (end - start).days\n"
      new: "    period_days = (end - start).days\n    if period_days == 0:\n        return 0\n"

- message: Add the status column to the invoice export
  author: *ines
  date: 2026-09-09T10:27:00Z
  edit:
    - { path: tallywick/exports/invoice_csv.py, old: "'total']", new: "'total', 'status']" }
    - { path: tallywick/exports/invoice_csv.py, old: ", total]", new: ", total, invoice['status']]" }

- message: Release 4.17.0
  author: *ines
  date: 2026-09-22T10:00:00Z
  tag: v4.17.0
  edit:
    - { path: tallywick/__init__.py, old: 4.16.0, new: 4.17.0 }
    - path: CHANGELOG.md
      old: "# Changelog\n"
      new: |
        # Changelog

        ## 4.17.0

        - Usage metering.
        - Exports show each invoice's status.
        - A plan can be changed on the day that a trial began.

- message: |
    Use the name index in customer search

    A prefix match can use the index, which takes the search from 900 ms to 12 ms on large accounts.
  name: search-index
  author: *tomas
  date: 2026-10-06T13:09:00Z
  write:
    migrations/002_customer_name_index.sql: |
      CREATE INDEX customers_by_name ON customers (account_id, name text_pattern_ops);
  edit:
    - { path: tallywick/customers/search.py, old: query.strip().casefold(), new: query.strip() }
    - path: tallywick/customers/search.py
      old: wanted in customer['name'].casefold()
      new: customer['name'].startswith(wanted)

- message: |
    Take currency precision from the settlement table

    Dinars have three decimals, which the old two-way rule could not express.
  name: settlement-table
  author: *marek
  date: 2026-10-20T16:31:00Z
  edit:
    - path: tallywick/money.py
      old: "ZERO_DECIMAL = {'CLP', 'ISK', 'JPY', 'KRW', 'VND'}\n"
      new: |
        SETTLEMENT = {
            'AUD': {'decimals': 2, 'days': 3},
            'BHD': {'decimals': 3, 'days': 5},
            'CAD': {'decimals': 2, 'days': 2},
            'CHF': {'decimals': 2, 'days': 2},
            'EUR': {'decimals': 2, 'days': 1},
            'GBP': {'decimals': 2, 'days': 1},
            'KWD': {'decimals': 3, 'days': 5},
            'USD': {'decimals': 2, 'days': 1},
        }
    - path: tallywick/money.py
      old: return 0 if currency in ZERO_DECIMAL else 2
      new: return SETTLEMENT[currency]['decimals']
    - path: tests/test_money.py
      old: "== '19.99'\n"
      new: "== '19.99'\n    assert format_amount(1999, 'KWD') == '1.999'\n"

- message: Let tests pass the clock to the webhook scheduler
  name: webhook-clock
  author: *priya
  date: 2026-10-28T09:21:00Z
  edit:
    - { path: tallywick/webhooks/retries.py, old: "timedelta, timezone", new: timedelta }
    - { path: tallywick/webhooks/retries.py, old: "retry_is_due(delivery):", new: "retry_is_due(delivery, clock=datetime.now):" }
    - { path: tallywick/webhooks/retries.py, old: datetime.now(timezone.utc), new: clock() }

- message: Sort exported invoices by number
  author: *ines
  date: 2026-11-03T11:46:00Z
  edit:
    - path: tallywick/exports/invoice_csv.py
      old: "for invoice in invoices:"
      new: "for invoice in sorted(invoices, key=lambda invoice: invoice['number']):"

- message: Reformat the Python code with double quotes
  name: reformat
  author: *noor
  date: 2026-11-10T08:15:00Z
  edit:
    - { path: "*.py", old: "'", new: '"' }

- message: Hide the reformatting from blame
  author: *noor
  date: 2026-11-10T08:22:00Z
  write:
    .git-blame-ignore-revs: |
      # Reformat the Python code with double quotes
      {sha:reformat}

- message: Release 4.18.0
  author: *ines
  date: 2026-11-17T10:00:00Z
  tag: v4.18.0
  edit:
    - { path: tallywick/__init__.py, old: 4.17.0, new: 4.18.0 }
    - path: CHANGELOG.md
      old: "# Changelog\n"
      new: "# Changelog\n\n## 4.18.0\n\n- Bahraini and Kuwaiti dinars.\n- Faster customer search.\n"

- message: |
    Fix overdue reminders being sent for voided invoices

    Only paid invoices were skipped, so customers got reminder emails for invoices that had been voided.
  name: reminder-fix
  author: *marek
  date: 2026-11-23T14:08:00Z
  edit:
    - { path: tallywick/payments/reminders.py, old: '== "paid"', new: 'in ("paid", "void")' }

- message: Release 4.18.1
  author: *ines
  date: 2026-11-25T10:00:00Z
  tag: v4.18.1
  edit:
    - { path: tallywick/__init__.py, old: 4.18.0, new: 4.18.1 }
    - path: CHANGELOG.md
      old: "# Changelog\n"
      new: "# Changelog\n\n## 4.18.1\n\n- No reminder is sent for a voided invoice.\n"

- message: |
    Fix AttributeError in the invoice PDF when an address has no postcode

    Some countries have no postcodes, and the field is then None.
  name: postcode-fix
  author: *ines
  date: 2026-11-27T15:12:00Z
  edit:
    - { path: tallywick/invoices/pdf.py, old: "in ADDRESS_FIELDS]", new: "in ADDRESS_FIELDS if address[field]]" }

- message: Show the number of draft invoices on the dashboard
  author: *noor
  date: 2026-11-30T09:40:00Z
  edit:
    - { path: web/src/dashboard.js, old: "?? 0 }", new: "?? 0, drafts: report.drafts ?? 0 }" }
