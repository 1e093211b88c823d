import pytest

from servers.common.text.schema import Frame
from servers.git.ranking.index.corpus import CodeIndex
from servers.git.ranking.index.deployed import PathMap
from servers.git.ranking.index.records import source_record
from servers.git.ranking.index.roles import suffix_of
from servers.git.repo.repository import TreeEntry

PYTHON = "import os\n\ndef send():\n    return 1\n\ndef decode():\n    return 2\n"
SCRIPT = "import a from 'a';\nexport function handle() {\n  return 1;\n}\n"
JAVA = "package a;\nclass Text {\n  Text() {}\n  void trim() {\n  }\n}\n"
FILES = {
    "src/shop/__init__.py": "",
    "src/shop/utils.py": PYTHON,
    "src/shop/json/decoder.py": PYTHON,
    "src/shop/requests/sessions.py": PYTHON,
    "models.py": PYTHON,
    "web/lib/router/index.js": SCRIPT,
    "web/src/cart.ts": SCRIPT,
    "web/src/plugin/tax/index.js": SCRIPT,
    "api/src/main/java/com/acme/util/Text.java": JAVA,
    "app/src/main/kotlin/trips/Timer.kt": "class Timer {\n  fun stop() {\n  }\n}\n",
    "queue/server.go": "package queue\nfunc (s *Server) Serve() {\n}\n",
    "engine/src/lib.rs": "fn run() {\n}\n",
    "app/models/user.rb": "class User\n  def save\n  end\nend\n",
}


@pytest.fixture(scope="module")
def code():
    records = [source_record(text.encode(), suffix_of(path)) for path, text in FILES.items()]
    return CodeIndex([TreeEntry(path, "", 0) for path in FILES], records)


def trace(code, *frames, manifests=None):
    paths = PathMap(code, "shop", manifests or {"web/package.json": b'{"name": "shop_web"}'})
    return paths.trace([Frame(file=file, line=line, function=name) for file, line, name in frames])


def described(code, frame):
    return [
        f"{code.files[position.file].path}:{position.line}:{code.part_name(position.part) if position.part else ''}"
        for position in trace(code, frame).positions
    ]


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (("/app/src/shop/utils.py", 4, "send"), "src/shop/utils.py:4:send"),
        (("/venv/lib/python3.12/site-packages/shop/utils.py", 4, "send"), "src/shop/utils.py:4:send"),
        ((r"C:\Python311\Lib\site-packages\shop\utils.py", 7, "decode"), "src/shop/utils.py:7:decode"),
        (("/var/task/utils.py", 4, "send"), "src/shop/utils.py:4:send"),
        (("/srv/models.py", 1, "<module>"), "models.py:1:"),
        (("/app/shop/utils.py", 4, "decode"), "src/shop/utils.py:None:decode"),
        (("/app/shop/utils.py", 900, "send"), "src/shop/utils.py:None:send"),
        (("webpack://web/./src/cart.ts?a1", 3, "Object.handle"), "web/src/cart.ts:3:handle"),
        (("/app/dist/cart.js", 41, "handle"), "web/src/cart.ts:None:handle"),
        (("/a/node_modules/shop-web/plugin/tax.js", 1, "handle"), "web/src/plugin/tax/index.js:None:handle"),
        (("Text.java", 4, "com.acme.util.Text.trim"), "api/src/main/java/com/acme/util/Text.java:4:Text.trim"),
        (("Text.java", 3, "com.acme.util.Text.addedLater"), "api/src/main/java/com/acme/util/Text.java:None:"),
        (("Text.java", 3, "com.acme.util.Text.<init>"), "api/src/main/java/com/acme/util/Text.java:3:Text.Text"),
        (("Timer.kt", 2, "com.acme.trips.Timer.stop$lambda$3"), "app/src/main/kotlin/trips/Timer.kt:2:Timer.stop"),
        (("/build/queue/server.go", 2, "acme.example/queue.(*Server).Serve.func1"), "queue/server.go:2:Server.Serve"),
        (("src\\lib.rs", 1, None), "engine/src/lib.rs:1:run"),
        (("/rails/app/models/user.rb", 2, "User#save"), "app/models/user.rb:2:User.save"),
    ],
)
def test_a_deployed_frame_finds_its_file_and_keeps_a_line_that_fits(code, frame, expected):
    assert described(code, frame) == [expected]


@pytest.mark.parametrize(
    "frame",
    [
        ("/venv/lib/python3.12/site-packages/urllib3/utils.py", 4, "send"),
        ("/venv/lib/python3.12/site-packages/requests/sessions.py", 4, "send"),
        ("/usr/lib/python3/dist-packages/django/db/models.py", 4, "send"),
        ("/usr/lib/python3.11/json/decoder.py", 7, "decode"),
        (r"C:\Python311\Lib\json\decoder.py", 7, "decode"),
        ("/home/someone/their/utils.py", 4, "unrelated"),
        ("/app/node_modules/express/lib/router/index.js", 3, "Function.handle"),
        ("webpack:///./node_modules/@other/kit/src/cart.ts", 3, "handle"),
        ("Text.java", 4, "org.other.util.Text.trim"),
        ("/usr/local/go/src/net/http/server.go", 2, "net/http.(*Server).Serve"),
        ("/root/go/pkg/mod/example.org/other@v1.2.0/queue/server.go", 2, "other/queue.(*Server).Serve"),
        ("google.golang.org/grpc@v1.60.0/server.go", 2, "google.golang.org/grpc.(*Server).Serve"),
        ("net/http/server.go", 2, "net/http.(*Server).Serve"),
        ("/root/.cargo/registry/src/index-6f17/other-1.2.0/src/lib.rs", 1, "other::run"),
        ("/usr/local/bundle/gems/other-2.1.0/app/models/user.rb", 2, "save"),
        ("", None, "Acme.Cart.Total"),
    ],
)
def test_another_projects_frame_is_not_ours_for_having_the_same_name(code, frame):
    assert described(code, frame) == []


def test_our_code_is_a_library_when_a_users_script_calls_it_or_it_is_published(code):
    ours = ("/app/shop/utils.py", 4, "send")
    assert trace(code, ours).is_application
    assert trace(code, ours, ("/venv/lib/site-packages/flask/app.py", 9, "dispatch")).is_application
    assert trace(code, ("/web/src/cart.ts", 3, "handle"), ("<anonymous>", None, "Array.forEach")).is_application
    assert not trace(code, ours, ("<stdin>", 1, "<module>")).is_application
    assert trace(code, ("/venv/lib/site-packages/shop/utils.py", 4, "send")).is_application
    assert trace(code, ours, manifests={"package.json": b'{"keywords": [], "a": 1}'}).is_application
    assert not trace(code, ours, manifests={"setup.cfg": b"Programming Language :: Python"}).is_application
    assert not trace(code, ours, manifests={"package.json": b'{"keywords": ["cart"]}'}).is_application
    assert trace(code, ours, manifests={"composer.json": b'{"keywords": ["cart"], "type": "project"}'}).is_application


CLASSIFIED = b'classifiers = ["Programming Language :: Python"]\n'


@pytest.mark.parametrize(
    ("manifests", "is_application"),
    [
        ({"pyproject.toml": CLASSIFIED + b"[tool.uv]\npackage = false\n"}, True),
        ({"pyproject.toml": CLASSIFIED + b"[tool.poetry]\npackage-mode = false\n"}, True),
        ({"setup.cfg": b"Programming Language :: Python\nPrivate :: Do Not Upload\n"}, True),
        ({"Cargo.toml": b'keywords = ["cart"]\npublish = false\n'}, True),
        ({"package.json": b'{"keywords": ["cart"], "private": true}'}, True),
        ({"pyproject.toml": CLASSIFIED, "package.json": b'{"private": true}'}, False),
    ],
)
def test_a_manifest_that_forbids_publishing_is_an_applications(code, manifests, is_application):
    assert trace(code, ("/app/shop/utils.py", 4, "send"), manifests=manifests).is_application == is_application


@pytest.mark.parametrize(("folder", "is_application"), [("src", True), ("example", False)])
def test_a_django_site_is_an_application_though_it_is_published(folder, is_application):
    paths = ["src/shop/utils.py", f"{folder}/manage.py", f"{folder}/site/wsgi.py"]
    code = CodeIndex([TreeEntry(path, "", 0) for path in paths], [source_record(PYTHON.encode(), "py")] * 3)
    found = trace(code, ("/app/shop/utils.py", 4, "send"), manifests={"pyproject.toml": CLASSIFIED})
    assert found.is_application == is_application


@pytest.mark.parametrize(
    "manifest", [b'{"name": "@acme/kit"}', b'[package]\nname = "kit"\n', b"module example.org/acme/kit/v2\n"]
)
def test_a_manifest_gives_the_name_that_the_code_is_installed_under(code, manifest):
    assert PathMap(code, "shop", {"manifest": manifest}).packages == {"shop", "kit"}
