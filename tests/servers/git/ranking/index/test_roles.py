import pytest

from servers.git.ranking.index.roles import FileRole, catalogue_language, role_of

PATHS = {
    FileRole.CODE: "shop/cart.py shop/test/client.py app/Latest.java lib/contest.rb src/Cart.vue db/report.sql"
    " src/main/java/com/example/demo/LabTest.java src/locale/de.js src/i18n/index.js app/assets/date-Selector.js"
    " orm/migrations/executor.py orm/migrations/operations/fields.py",
    FileRole.TEST: "tests/a.py shop/test_cart.py a/cart_test.go src/cart.spec.ts src/test/java/A.java web/test/a.js"
    " src/Shop.Core.Test/CartFixture.cs src/Shop.Test.Common/Base.cs ShopTests/Cart.swift",
    FileRole.AUXILIARY: "examples/a.py vendor/x/y.go types/cart.d.ts webpack.config.js shop/migrations/0002_total.py"
    " db/migrate/20240101_add_total.rb src/main/resources/db/migration/V2__total.sql alembic/versions/ae10_total.py"
    " Shop/Migrations/20240101_Total.cs prisma/migrations/20240101_total/migration.sql",
    FileRole.TEMPLATE: "templates/cart.html web/cart.scss views/cart.phtml Views/Cart.xaml cart.blade.php"
    " app/src/main/res/layout-land/cart.xml",
    FileRole.RESOURCE: "config/app.yml bin/deploy Dockerfile",
    FileRole.PROSE: "README.md",
    None: "logo.png node_modules/a/index.js web/app.min.js package-lock.json .github/workflows/ci.yml"
    " public/dist/app.js public/app.3f9a1c2b.css web/assets/index-BxY3_k9a.js Form.Designer.cs",
    FileRole.CATALOGUE: "config/locales/en.yml",
}


@pytest.mark.parametrize("role", PATHS)
def test_a_path_tells_what_a_file_is_for(role):
    assert {path: role_of(path) for path in PATHS[role].split()} == dict.fromkeys(PATHS[role].split(), role)


CATALOGUES = {
    "de": "app/i18n/de/admin.php locales/de-DE.json shop/locale/de/LC_MESSAGES/django.po res/values-de-rAT/strings.xml"
    " config/locales/devise.de.yml App/de.lproj/Main.strings Texts.de.resx l10n/app_de.arb i18n/data/de_DE.i18n.json",
    "pt": "po/pt_BR.po lang/pt-br/gen.php src/main/resources/messages_pt_BR.properties",
    "en": "src/Localization/Core/en.json app/src/main/res/values/strings.xml Texts.resx App/Localizable.xcstrings",
    None: "src/i18n/index.ts app/db/de.json res/values/colors.xml res/values-night/styles.xml locale/de/formats.py",
}


@pytest.mark.parametrize("language", CATALOGUES)
def test_a_catalogues_path_tells_its_language(language):
    paths = CATALOGUES[language].split()
    assert {path: catalogue_language(path) for path in paths} == dict.fromkeys(paths, language)
