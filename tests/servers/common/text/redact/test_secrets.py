import pytest

from servers.common.text.redact import Redactor, redact, redact_code

# Made up, and joined at run time so that no secret scanner takes this file for a leak.
RANDOM = "q7Zk2VbN9xLp4RtY8mWc3HdF6sJg1AeU5oKi"
KEY_LINE = (RANDOM + RANDOM[::-1])[:64]
SHAPES = [
    "AKIA" + "Q7ZK2VBN9XLP4RTY",
    "ghp_" + RANDOM,
    "github_pat_" + RANDOM + "_" + RANDOM,
    "glpat-" + RANDOM[:20],
    "xoxb-" + "1234567890-1234567890-" + RANDOM[:24],
    "sk_live_" + RANDOM[:24],
    "sk-ant-" + "api03-" + RANDOM,
    "sk-" + RANDOM,
    "AIza" + RANDOM[:35],
    "SG." + RANDOM[:22] + "." + RANDOM,
    "sntrys_" + RANDOM,
    "npm_" + RANDOM,
    "acme_key_FAKE0000EXAMPLE1111FAKE2222",
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0." + RANDOM,
]
PLACES = [
    "DB_PASSWORD={}",
    "export PGPASSWORD='{}'",
    "password: {}",
    "password = {}",
    "spring.datasource.password={}",
    '{{"password": "{}", "user": 1}}',
    r'{{"body": "{{\"clientSecret\":\"{}\"}}"}}',
    "{{'api_key': '{}'}}",
    ":password => '{}'",
    "<password>{}</password>",
    '<add key="ApiKey" value="{}"/>',
    "- name: DB_PASSWORD\n  value: {}",
    '{{"name": "X-Api-Key", "value": "{}"}}',
    "Server=db;User Id=sa;Pwd={};Encrypt=true",
    "https://api.example.com/v1?api_key={}&page=2",
    "postgres://app:{}@db.internal:5432/shop",
    "redis://:{}@cache:6379",
    "X-Api-Key: {}",
    "Authorization: Bearer {}",
    "curl -H 'Authorization: Token {}' https://example.com",
    'headers["Authorization"] = "Bearer {}"',
    "Cookie: theme=x; sessionid={}; other=1",
    "Set-Cookie: auth={}; Path=/; HttpOnly",
    "curl -s -X POST -u admin:{} https://example.com",
    "mysql -h db -u root -p{} shop",
    "docker login -u ci -p {} registry.example.com",
    "redis-cli -h cache -a {} ping",
    "tool --password {} --verbose",
    "tool --token={}",
    "CREATE USER app IDENTIFIED BY '{}';",
    "machine example.com login ci password {}",
    'password: str = "{}"',
    'os.environ["STRIPE_SECRET_KEY"] = "{}"',
    'os.getenv("DB_PASSWORD", "{}")',
    'conn.setPassword("{}");',
    'requests.get(url, auth=("ci", "{}"))',
    "My password is {}.",
    "the password for the admin account is {}, please check",
    "I changed my password to {} and it fails",
    "I log in with password {} every day",
    "Our API key is {}",
    "API key: {}",
    "Password - {}",
    "09:00:01 user:dana password:{}",
    "| password | {} |",
    "<name>fs.s3a.secret.key</name><value>{}</value>",
    "<Password><![CDATA[{}]]></Password>",
    "&quot;password&quot;:&quot;{}&quot;",
    "PASSWORD_ADMIN={}",
    "app:{}@tcp(db:3306)/shop",
    'ConvertTo-SecureString "{}" -AsPlainText',
    "**Password:** {}",
    "Password:\n{}",
    "password is “{}”",
    "Mein Passwort ist {}",
    "contraseña: {}",
]


@pytest.mark.parametrize("token", SHAPES)
def test_a_known_shape_goes_without_any_label(token):
    redactor = Redactor()
    assert redactor(f"I used {token}, and it failed") == "I used [secret-1], and it failed"
    assert redactor.found_credential
    assert redact_code(f'client = Client("{token}")') == 'client = Client("[secret]")'


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("secret", [RANDOM, "Example-Passw0rd-77"])
def test_a_secret_goes_and_its_surroundings_stay(place, secret):
    redactor = Redactor()
    assert redactor(place.format(secret)) == place.format("[secret-1]")
    assert redactor.found_credential
    assert redact(place.format("[secret-1]")) == place.format("[secret-1]")
    assert redact_code(place.format(secret)) == place.format("[secret]")


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("DB_PASSWORD={}", "p@ss(w0rd);x&y!"),
        ("DB_PASSWORD={}", "Summer.Rain"),
        ("DB_PASSWORD={}", "$uperS3cret"),
        ("password: {}", "Winter[2026]x"),
        ("password: {}", "sunshine"),
        ("password={} user=x", "sunshine"),
        ("password: {} (it has not changed)", "hunter2"),
        ("password: {}", "2024summer"),
        ("my password is {}", "sunshine"),
        ("my password is {} and it fails", "12345678"),
        ('passphrase = "{}"', "correct horse battery staple"),
        ('{{"password": "{}"}}', r"a\"b c9"),
        ('{{"password": "{}', "cutShort99"),
        ("postgres://app:{}@db/shop", "p@ss/w0rd"),
        ("Authorization: Basic {}", "dXNlcjpwYXNzd29yZA=="),
        ("sent Bearer {} again", "FAKEBEARER.notARealToken.0123456789abcdef"),
        ("https://{}@example.com/repo.git", RANDOM),
        ("https://hooks.slack.com/services/{}", "T01/B02/" + RANDOM),
        ("next=%2Flogin%3Fpassword%3D{}", "hunter22"),
        ("cvv: {}", "123"),
        ("login: dana / {}", "Winter2026!"),
        ("the password I used was {}", "Winter2026!"),
        ("Invalid API key provided: {}", RANDOM),
        ("https://example.com/reset-password/{}", RANDOM),
        pytest.param("client-key-data: {}", RANDOM * 90, id="long"),
        pytest.param('"access_token": "{}"', RANDOM * 90, id="long and quoted"),
        ("define('DB_PASSWORD', '{}');", "sunshine"),
    ],
)
def test_awkward_secrets_go_whole(place, secret):
    assert redact(place.format(secret)) == place.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "password=postgres",
        f"https://files.example.com/a.png?X-Amz-Signature={RANDOM}",
        f"https://example.com/download?token={RANDOM}",
        f"https://example.com/callback?code={RANDOM}",
        f"csrf_token={RANDOM}",
        f"Cookie: _ga={RANDOM}",
        "https://5f3c9a1be2d84c7f9a60b1d2c3e4f5a6@o1.ingest.sentry.io/2",
        "postgres://user:password@localhost/db",
    ],
)
def test_what_needs_no_rotating_goes_without_the_alarm(text):
    redactor = Redactor()
    assert "[secret-1]" in redactor(text)
    assert not redactor.found_credential


@pytest.mark.parametrize(
    "text",
    [
        "ZENDESK_CLIENT_SECRET is empty. Set it to the OAuth client's secret.",
        "Check ZENDESK_API_TOKEN: Zendesk answered 401.",
        "Set TRIAGE_SERVER_TOKENS to name:read:TOKEN,name:write:TOKEN.",
        "Send Authorization: Bearer TOKEN.",
        "My password is incorrect. The password is too short, and the token is expired.",
        "The password was reset on 2026-03-01 and the password is 12 characters long.",
        "Invalid password: must have a digit",
        "Access denied for user 'app'@'localhost' (using password: YES)",
        "SyntaxError: Unexpected token: punc",
        '{"password": ["This field is required."], "password_min_length": 8, "max_tokens": 4096}',
        "password=******** token=<your token> secret=${SECRET} api_key=$API_KEY pwd=[Filtered]",
        "Authorization: Bearer <token>",
        "ghp_" + "x" * 36,
        "PWD=/srv/app",
        "at javax.security.auth.login.LoginContext$4.run(LoginContext.java:682)",
        "+- org.apache.hadoop:hadoop-auth:jar:3.5.0-SNAPSHOT:compile",
        "--- PASS: TestThing12 (0.00s)",
        "undefined reference to ngraph::pass::Serialize2(std::ostream&)",
        f"GET /a?id={RANDOM}Pwd HTTP/1.1",
        "The password is case-sensitive.",
        "private_key: /etc/ssl/server.pem",
        "KeyError: 'JPY' for key=invoice_2026_000123",
        "session_id=0b9f6a52-7c1e-4f0a-9d3b-2a6c8e1f4b7d",
        "http://localhost:4873/@scope/package",
        "mysql -u root -p shop",
        "sk-toggleable-container-1 npm_package_version_number hf_hub_download_timeout",
        'password = request.form["password"]',
        "self.password = password",
        "def login(user: str, password: str, token: Optional[str] = None):",
        "connect(user=user, password=password, token=self.token)",
        "const apiKey = process.env.API_KEY;",
        'SECRET_KEY = os.environ.get("SECRET_KEY")',
        'fields = ["password", "password2", "email"]',
        'headers = {"Authorization": f"Bearer {token}"}',
        'if pem.startswith("-----BEGIN PRIVATE KEY-----"):\n    pem = pem.removesuffix("-----END PRIVATE KEY-----")',
    ],
)
def test_talk_of_secrets_and_code_that_handles_them_stay(text):
    redactor = Redactor()
    assert redactor(text) == redact_code(text) == text
    assert not redactor.found_credential


BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize("joint", ["\n", "\r\n", "\\n", " ", "\n> ", "\n+", "\n-", '\\n" +\n  "', "\n12:00:01 INFO "])
@pytest.mark.parametrize("scrub", [redact, redact_code])
def test_a_private_key_goes_however_it_is_quoted_and_lines_stay_put(joint, scrub):
    text = joint.join([BEGIN, KEY_LINE, KEY_LINE, "Zm9vYg==", END, "after"])
    clean = scrub(text)
    assert KEY_LINE[:8] not in clean
    assert "Zm9v" not in clean
    assert clean.endswith("after")
    assert clean.count("\n") == text.count("\n")


def test_a_private_key_goes_when_either_end_is_cut_off():
    assert redact(f"{BEGIN}\n{KEY_LINE}\n{KEY_LINE[:30]}\n\nIs it valid?") == f"{BEGIN}\n[secret]\n\n\nIs it valid?"
    assert redact_code(f"{KEY_LINE}\n12: {KEY_LINE}") == "[secret]\n12: [secret]"


def test_a_secret_labelled_once_goes_wherever_it_comes_again():
    redactor = Redactor()
    assert redactor("Tr0ub4dor&3 fails. My password is Tr0ub4dor&3") == "[secret-1] fails. My password is [secret-1]"
    assert redactor("I typed Tr0ub4dor&3 again") == "I typed [secret-1] again"


def test_a_command_followed_by_much_space_is_no_trap():
    text = "curl " + " " * 200 + "done"  # a pattern that backtracked over this would never end
    assert redact(text) == text
    assert redact("curl \\\n   -s \\\n   -u ci:hunter22 x") == "curl \\\n   -s \\\n   -u ci:[secret] x"


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("Password for the test account: Winter2026", "Password for the test account: [secret]"),
        ("my password is correct horse battery staple.\nThanks", "my password is [secret].\nThanks"),
        ("passphrase: violet anchor maple", "passphrase: [secret]"),
    ],
)
def test_a_password_in_a_person_s_own_words(text, redacted):
    assert redact(text) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "my password is not working today",
        "the password is rejected every time",
        "Password: incorrect please try again",
        "Forgot password for the admin account: nothing arrives",
    ],
)
def test_a_complaint_about_a_password_stays(text):
    assert redact(text) == text
