import pytest

from servers.common.text.redact import Redactor, redact, redact_code

CHOSEN = "Heron-Quay-4471"


@pytest.mark.parametrize(
    "place",
    [
        "Sync crashes, login: dana / {}",
        "Login: rita/{}",
        "Login: Rita Moss / {}",
        "My login is rita and {}",
        "Here is the password.\n{}",
        "clave: {}",
        "Authorization: Bearer\n{}",
        "name,Password (temporary)\nrita,{}",
        "credentials are rita / {}.",
        "creds: rita:{}",
        "user/pass: rita / {}",
        "Test account: rita / {}",
        "(user rita / {})",
        "log in as rita with {} and see",
        "login: rita /\n{}",
        "Zugangsdaten: rita / {}",
        "[email]@customer.example / {}",
        "{} is my password",
        "use '{}' as the password",
        "{} ist mein Passwort",
        "{} est mon mot de passe",
        "{} es mi contraseña",
        "{} é a minha senha",
        "{}がパスワードです",
        "the password is\n{} and the user is admin.",
        "> the password is\n> {} and so on",
        "the password\nis {}",
        "the password for the\ntest account is {}",
        "the password that we all use on staging is {}",
        "Password\n{}",
        "Password:\n\n{}",
        "our API key is\n{}",
        "Das Passwort lautet {}.",
        "Mein Passwort für das Testkonto ist\n{}",
        "Mot de passe : {}",
        "le mot de passe du compte est {}",
        "la contraseña de mi cuenta es {}",
        "minha senha é {}",
        "パスワードは{}です",
        "パスワードは「{}」です",
        "パスワード:{}",
        "| user | password |\n|---|---|\n| rita | {} |",
        "user | Password | role\nrita | {} | admin",
        'name,password,role\n"Doe, R",{},admin',
        "Benutzer;Passwort\nrita;{}",
        "user\tapi_key\nrita\t{}",
        "USER    PASSWORD\nrita    {}",
        "+----+----------+\n| id | password |\n+----+----------+\n|  1 | {} |",
        "INSERT INTO users (name, password) VALUES ('rita', '{}');",
        "sqlplus scott/{}@prod",
        "db:5432:shop:app:{}",
    ],
)
def test_a_password_goes_however_it_is_handed_over(place):
    redactor = Redactor()
    assert redactor(place.format(CHOSEN)) == place.format("[secret-1]")
    assert redactor.found_credential


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("パスワードはsunshineです", "パスワードは[secret]です"),
        ("the password that I use is hunter22", "the password that I use is [secret]"),
        ("try rita / Heron-Quay-4471 or admin:Heron-Quay-4471", "try rita / [secret] or admin:[secret]"),
        ("Kennwort:\nSonnenblume\nmy PIN is\n4471", "Kennwort:\n[secret]\nmy PIN is\n[secret]"),
        ("API key\n3f9a1c7e5b2d4086a1c3e5f7092b4d6e", "API key\n[secret]"),
        ("login: rita / sunshine", "login: rita / [secret]"),
        ("user,password\na,sunshine\nb,\nc,4471\n\nx,y", "user,password\na,[secret]\nb,\nc,[secret]\n\nx,y"),
        ("CVV 123, the security code is 4567", "CVV [secret], the security code is [secret]"),
        ("Prüfnummer: 123, セキュリティコードは456です", "Prüfnummer: [secret], セキュリティコードは[secret]です"),
        ("4242 4242 4242 4242 12/28 123", "[card] 12/28 [secret]"),
        ("account number 12345678, sort code 20-00-00", "account number [bank], sort code [bank]"),
        ("Routing number: 021000021\nAccount #: 000123456789", "Routing number: [bank]\nAccount #: [bank]"),
        ("Kontonummer 532013000, BLZ 370 400 44", "Kontonummer [bank], BLZ [bank]"),
        ("口座番号は1234567です", "口座番号は[bank]です"),
        ("my verification code is 482913 and it fails", "my verification code is [secret] and it fails"),
        ("backup codes: 1234 5678, 8765 4321. None works", "backup codes: [secret], [secret]. None works"),
        (
            "My recovery codes do not work:\n1. a1b2c-3d4e5\n2. kqzvx-wmtrp\nThanks",
            "My recovery codes do not work:\n1. [secret]\n2. [secret]\nThanks",
        ),
        ("passport number X1234567, CPF 123.456.789-09", "passport number [id], CPF [id]"),
        ("date of birth: 4 March 1985, DOB 03/04/1985", "date of birth: [birthdate], DOB [birthdate]"),
    ],
)
def test_plain_values_go_by_their_label(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "place",
    [
        'const password = process.env.DB_PASSWORD || "{}";',
        "sign(user, process.env.JWT_SECRET ?? '{}')",
        'key = os.getenv("API_KEY") or "{}"',
        'SECRET_KEY = os.environ.get("SK", "{}")',
        'SECRET_KEY = os.environ.get(\n    "DJANGO_SECRET_KEY",\n    "{}",\n)',
        'SECRET_KEY = env("SECRET_KEY", default="{}")',
        'props.getProperty("db.password", "{}")',
        'ENV.fetch("SMTP_PASSWORD") {{ "{}" }}',
        'const token = process.env.TOKEN || "{}"',
        'const secret = env.KEY ? env.KEY : "{}"',
        'ENV["STRIPE_TOKEN"] || "{}"',
        "'password' => env('DB_PASSWORD', '{}'),",
        'System.getenv("DB_PASSWORD") ?: "{}"',
        'env::var("DB_PASSWORD").unwrap_or("{}")',
        'parser.add_argument("--password", default="{}")',
        'api_key: str = Field(default="{}")',
        "POSTGRES_PASSWORD: ${{POSTGRES_PASSWORD:-{}}}",
        "url: ${{db.password:{}}}",
    ],
)
@pytest.mark.parametrize("secret", [CHOSEN, "sunshine", "dev-secret-key"])
def test_a_fallback_for_a_secret_goes(place, secret):
    assert redact_code(place.format(secret)) == redact(place.format(secret)) == place.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        'const host = process.env.DB_HOST || "localhost";',
        'connect(password=password, host=host or "localhost")',
        'password = os.environ.get("DB_PASSWORD", "")',
        'label = password_error or "Wrong"',
        "${DB_PASSWORD:?is required} ${PORT:-8080}",
        "from a import (\n    user, password, role,\n    one, two, three,\n)",
        "INSERT INTO users (name, password) VALUES (?, ?)",
        "No handler for stream/token: com.vendor.sync.activity/4505: 132: stale request",
        "Failed password for invalid user Admin1234 from gateway",
        "Login fails on Windows11 / Chrome120",
        "login: Chrome / Firefox128",
        "Mein Passwort ist falsch.\nA senha é inválida\nパスワードは正しいです",
        "user: rita, action: ExportV2Job",
        "After the password reset the error is Auth-Fail-4471",
        "Forgot password\nBuild-2026-rc1 is affected",
        "The password is fine but the report name is Q3-Report-2026",
        "Hello, password, help\nI tried, it failed, thanks",
        "Password:\nTraceback (most recent call last):",
        "I forgot my password\niPhone15Pro, iOS 18",
        "The verification code never arrives since 20261201",
        "The backup codes page shows error 500",
        "Using ACPI for IRQ routing\n- 1131567043 boot",
        "Closed sessionid: 0x14ed93111f20027",
        "Routing 404 errors; the CVV field is missing",
        "I have 2 Google Drive folders. Speicherplatz 5 GB. Monitoring 2, String 5",
        "IP address: 10.0.0.1, bad address: 0x10, 3 items in place",
    ],
)
def test_text_that_only_resembles_these_stays(text):
    redactor = Redactor()
    assert redactor(text) == redact_code(text) == text
    assert not redactor.found_credential


@pytest.mark.parametrize(
    "line",
    [
        "lock token=0b9f6a52-7c1e-4f0a-9d3b-2a6c8e1f4b7d released",
        "mounting secret: default-token-x7k2p",
        "window token: 0x00007f8a1c004b20",
        "resume token: shard-12-offset-4471",
        "token=AppWindowToken{9f4ef63 token=Token{a64f992 ActivityRecord{de9231d u0 com.acme/.Main t761}}}",
    ],
)
def test_a_system_s_handle_raises_no_alarm(line):
    redactor = Redactor()
    redactor(line)
    assert not redactor.found_credential


@pytest.mark.parametrize(
    "address",
    [
        "221B Baker Street",
        "12 baker street",
        "742 Evergreen Terrace, Apt 4, Springfield, IL 62704",
        "350 5th Ave, New York, NY 10118",
        "14 Old Mill Lane, Leeds LS1 4AB",
        "PO Box 1234",
        "Hauptstraße 12a, 10115 Berlin",
        "Berliner Str. 5",
        "Karl-Marx-Allee 33",
        "Lindenweg 7, 80331 München",
        "Am Hang 3, 80331 München",
        "12 bis rue de la République, 69002 Lyon",
        "8, avenue des Champs-Élysées",
        "Calle de Alcalá 45, 28014 Madrid",
        "Av. Paulista, 1578",
        "Rua das Flores, nº 123, 1200-195 Lisboa",
        "東京都千代田区丸の内1-2-3",
        "大阪市北区梅田3丁目1番1号",
    ],
)
def test_a_street_address_goes(address):
    assert Redactor()(f"send it to {address} please") == "send it to [address-1] please"
