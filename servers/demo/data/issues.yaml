# Invented Sentry issues. Each entry is a servers.demo.sentry_data.IssueSpec.
# {trace:NAME} is traces/NAME.txt, recorded by running the code of history.yaml at the events' release.

- id: 58210417
  short_id: BILLING-API-3F
  error: "{trace:export-jpy}"
  substatus: escalating
  count: 214
  users: 37
  first_seen: 2026-11-17T13:26:41Z
  last_seen: 2026-12-01T08:52:07Z
  first_release: tallywick@4.18.0
  events:
    - id: 9b1de4c07a5f4e0c8d3b62f1a7c45e90
      at: 2026-12-01T00:14:09Z
      release: tallywick@4.18.0
      user: { id: "88123", name: Hana Morikawa, email: hana.morikawa@kestrel-freight.example, ip_address: 203.0.113.41 }
      tags: { environment: production }
    - at: 2026-12-01T08:52:07Z
      release: tallywick@4.18.0
      user: { id: "61007", name: Jun Seo-Baird, email: jun@lanternworks.example }
      tags: { environment: production }

- id: 57004233
  short_id: BILLING-API-2A
  error: "{trace:import}"
  substatus: ongoing
  count: 61
  users: 12
  first_seen: 2026-06-04T07:41:00Z
  last_seen: 2026-11-26T10:02:31Z
  first_release: tallywick@4.15.0
  events:
    - id: 4c7a90e2d1b8433fa6e5c2087d9f31ab
      at: 2026-10-14T08:31:55Z
      release: tallywick@4.17.0
      user: { id: "40218", name: Greta Hollmann, email: g.hollmann@brauhaus-eichental.example }
    - release: tallywick@4.17.0

- id: 57118902
  short_id: BILLING-API-2D
  error: "{trace:proration}"
  status: resolved
  count: 18
  users: 6
  first_seen: 2026-06-19T15:03:00Z
  last_seen: 2026-11-09T11:20:44Z
  first_release: tallywick@4.15.0
  resolved_in: tallywick@4.17.0
  events: [{ release: tallywick@4.16.0 }]

- id: 57001150
  short_id: BILLING-API-27
  error: "{trace:webhook-retry}"
  substatus: regressed
  count: 1893
  users: 22
  first_seen: 2026-06-02T16:10:00Z
  last_seen: 2026-12-01T07:00:02Z
  first_release: tallywick@4.15.0
  events: [{ release: tallywick@4.18.0 }]

- id: 57090061
  short_id: BILLING-WEB-9
  error: "{trace:dashboard}"
  substatus: ongoing
  count: 143
  users: 9
  first_seen: 2026-06-11T09:12:00Z
  last_seen: 2026-11-29T17:45:10Z
  first_release: tallywick@4.15.0
  events: [{ release: tallywick@4.18.0 }]

# These two share an exception type with a ticket, and nothing else.
- id: 58214480
  short_id: BILLING-API-3G
  error: "{trace:webhook-plan}"
  substatus: new
  count: 4
  users: 1
  first_seen: 2026-11-30T22:40:00Z
  last_seen: 2026-12-01T00:15:30Z
  first_release: tallywick@4.18.0
  events: [{ release: tallywick@4.18.0 }]

- id: 57230019
  short_id: BILLING-API-2K
  error: "{trace:vat}"
  status: ignored
  substatus: archived_until_escalating
  count: 27
  users: 3
  first_seen: 2026-07-02T10:30:00Z
  last_seen: 2026-11-24T13:13:00Z
  first_release: tallywick@4.15.0
  events: [{ release: tallywick@4.18.0 }]

- id: 58190772
  short_id: BILLING-API-3C
  error: Mail relay answered slowly
  substatus: ongoing
  count: 9
  users: 0
  first_seen: 2026-11-12T03:00:00Z
  last_seen: 2026-11-28T03:04:00Z
  first_release: tallywick@4.17.0
  events: [{ release: tallywick@4.18.0 }]
