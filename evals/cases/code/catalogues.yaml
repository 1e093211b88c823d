# A web application whose texts are in translation catalogues.
demo: false
modes: rules
commits:
  - message: Open the clinic
    write:
      app/models/appointment.rb: |
        class Appointment
          def cancel
            update(state: :cancelled)
          end
        end
      app/models/prescription.rb: |
        class Prescription
          def renew
            update(expires_on: expires_on + 90)
          end
        end
      app/policies/front_desk.rb: |
        class FrontDesk
          def admit(visitor)
            refuse t('desk.no_cover') unless visitor.insurer
          end
        end
      config/locales/en.yml: |
        en:
          appointment: Appointment
          prescription: Prescription
          renew: Renew
          desk:
            no_cover: We could not confirm that you are covered.
            greeting: Wellcome back
      config/locales/de.yml: |
        de:
          appointment: Termin
          prescription: Rezept
          renew: Verlängern
cases:
  translated:
    about: The product's own catalogues translate a German ticket.
    ticket:
      subject: Fehler beim Verlängern von Rezepten
      text: Seit gestern kann ich mein Rezept nicht mehr verlängern, es kommt nur eine Fehlermeldung.
    expect:
      report:
        locations.0.path: app/models/prescription.rb
  quoted-message:
    about: A message on the screen leads to the code that shows it, and not to the catalogue.
    ticket:
      subject: Error when I check in
      text: Checking in fails every time with "We could not confirm that you are covered". It worked last month.
    expect:
      report:
        locations.0.path: app/policies/front_desk.rb
        locations.0.line: 3
  typo:
    about: A report about wording is the catalogue's fault.
    ticket:
      subject: Typo on the start page
      text: There is a small bug on the start page, which says "Wellcome back".
    expect:
      report:
        locations.0.path: config/locales/en.yml
        locations.0.line: 7
