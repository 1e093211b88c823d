"""Which words of an account's name can mean something other than a person."""

from servers.common.text.redact.vocabulary import COMMON_WORDS

# An account called "Acme Support" is not a person, and its words mean something else in the text.
ROLES = frozenset(
    """account accounts admin administrator agent alerts anonymous api app billing bot caller customer default demo desk
    dev engineering finance guest help helpdesk info integration it mail monitoring noreply none notifications null
    office operations ops root sales security service services support system team test unknown user visitor web
    zendesk accounting analytics backup bookings bookkeeping careers cart checkout company compliance contact corp
    crew department dept development devops dispatch division enquiries export exports feedback fulfilment gmbh group
    hr import imports inc inquiries invoice invoices invoicing legal llc logistics ltd mailer marketing newsletter
    orders payable payables payment payments payroll platform portal procurement purchasing qa receivable
    reception refunds reporting reports reservations returns shipping shop staff store subscriptions sync tech
    warehouse webmaster webshop abteilung buchhaltung einkauf kundendienst kundenservice rechnung rechnungen versand
    vertrieb verwaltung achats commandes comptabilite equipe facturation ventes administracion compras contabilidad
    departamento equipo facturacion pedidos soporte ventas atendimento faturamento financeiro suporte vendas
    """.split()  # noqa: SIM905
)
# Names that are also words, of English, of programs or of the languages that customers write in.
_NAMES_THAT_ARE_WORDS = frozenset(
    """ada amber an april art august banks bell best bill black block blue bob book booth brown case cassandra
    chance chase chip cook dash date dawn day dean do drew early faith field fields file ford frank go grace grant
    gray green guy hall he hill hook hope hunter jack jade jan jenkins job joy julia jun june key king lane law lee
    li lin link list lock long low ma main major mar march mark mason master max may min miles new no north page
    park pat path ping pool port post price ray read reed rich rob rose ruby sage short sky small so spark spring
    stack state stone storm strong sue summer sun swift to travis tree true ward watch west white will win wood
    young blanc cruz fort gross klein kurz lang luz mai mal marche neu paz petit pierre porte preis real rosa sol
    weiss android chrome edge excel firefox java linux outlook paypal python safari
    slack stripe windows""".split()  # noqa: SIM905
)
ORDINARY_WORDS = ROLES | _NAMES_THAT_ARE_WORDS | frozenset(COMMON_WORDS)
