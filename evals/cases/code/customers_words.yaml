# Tickets about an application, in a customer's words: no trace, no file name and no version.
modes: rules
cases:
  vat-number:
    about: The words of the ticket lead to the function.
    ticket: 1045
    expect:
      report:
        kind: bug
        locations.0.path: tallywick/tax/vat.py
        locations.0.function: check_vat_number
