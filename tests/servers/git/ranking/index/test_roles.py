import pytest

from servers.git.ranking.index.roles import FileRole, role_of

PATHS = {
    FileRole.CODE: "shop/cart.py shop/test/client.py app/Latest.java lib/contest.rb src/Cart.vue db/report.sql"
    " src/main/java/com/example/demo/LabTest.java",
    FileRole.TEST: "tests/a.py shop/test_cart.py a/cart_test.go src/cart.spec.ts src/test/java/A.java web/test/a.js",
    FileRole.AUXILIARY: "examples/a.py vendor/x/y.go types/cart.d.ts webpack.config.js",
    FileRole.TEMPLATE: "templates/cart.html web/cart.scss",
    FileRole.RESOURCE: "config/app.yml bin/deploy Dockerfile",
    FileRole.PROSE: "README.md",
    None: "logo.png node_modules/a/index.js web/app.min.js package-lock.json .github/workflows/ci.yml",
}


@pytest.mark.parametrize("role", PATHS)
def test_a_path_tells_what_a_file_is_for(role):
    assert {path: role_of(path) for path in PATHS[role].split()} == dict.fromkeys(PATHS[role].split(), role)
