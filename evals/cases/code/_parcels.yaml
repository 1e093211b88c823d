# A small product. Release 1.1.0 broke `price_per_kilo` for parcels of no weight.
demo: false
modes: rules
ticket:
  subject: Quoting an envelope crashes with ZeroDivisionError
  text: |
    Asking for a shipping quote for an envelope with no weight crashes. We run 1.1.0.

    Traceback (most recent call last):
      File "/usr/lib/python3.12/site-packages/parcels/quote.py", line 5, in quote
        return round(price_per_kilo(parcel) * 1.2, 2)
      File "/usr/lib/python3.12/site-packages/parcels/rates.py", line 6, in price_per_kilo
        return BASE_PRICE / weight
    ZeroDivisionError: division by zero
commits:
  - message: Quote, label and track parcels
    author: Ansel Marwick <ansel@parcels.example>
    tag: v1.0.0
    write:
      parcels/rates.py: |
        BASE_PRICE = 4.5


        def price_per_kilo(parcel):
            weight = max(parcel['grams'], 1) / 1000
            return BASE_PRICE / weight
      parcels/quote.py: |
        from parcels.rates import price_per_kilo


        def quote(parcel):
            return round(price_per_kilo(parcel) * 1.2, 2)
      parcels/labels.py: |
        def label_lines(parcel):
            return [parcel['street'], parcel['city']]
      parcels/tracking.py: |
        def tracking_status(events):
            return events[-1]['status']
      tests/test_rates.py: |
        from parcels.rates import price_per_kilo


        def test_price_per_kilo():
            assert price_per_kilo({'grams': 1000}) == 4.5
  - message: Weigh parcels in whole kilos
    author: Beatrix Olander <beatrix@parcels.example>
    edit: [{ path: parcels/rates.py, old: "max(parcel['grams'], 1) / 1000", new: "round(parcel['grams'] / 1000)" }]
  - message: Print the postcode on labels
    author: Ansel Marwick <ansel@parcels.example>
    tag: v1.1.0
    edit: [{ path: parcels/labels.py, old: "parcel['city']", new: "parcel['city'], parcel['postcode']" }]
