import io
import zipfile

import pytest

from servers.zendesk.attachments.blocks import BLOCK_BYTES


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, content)
        archive.writestr("app.log", "ERROR disk full\n")
    return file.getvalue()


@pytest.mark.parametrize(
    "name", [".pgpass", "id_rsa.txt", "secrets (1).yml", "prod.tfvars", ".netrc (2)", "a/.aws/config"]
)
@pytest.mark.parametrize("arguments", [{}, {"line": 1}, {"search": "sun"}])
def test_a_file_that_git_withholds_is_withheld_in_an_archive_too(read, name, arguments):
    for digest in (
        read("ERROR sunshine\n", name, **arguments),
        read(zipped(name, "ERROR sunshine\n"), "all.zip", **arguments),
    ):
        assert "sunshine" not in digest.model_dump_json()
        assert "withheld" in digest.unread[0].reason


def test_the_rest_of_the_archive_is_read_and_a_withheld_credential_is_flagged(read):
    digest = read(zipped(".pgpass", "db:5432:shop:app:Heron-Quay-4471\n"), "all.zip")
    assert "disk full" in digest.groups[0].message
    assert digest.flags == ["leaked_credential"]


@pytest.mark.parametrize("name", [".env", ".env.production", "prod.env", "env.txt", ".env (1)"])
def test_a_dotenv_keeps_its_names_and_loses_every_value(read, name):
    content = 'HOST=db\r\n# was: rain\r\nexport EMPTY=\r\nCERT="one\r\ntwo=\r\nthree"\r\nLAST = sunshine # snow'
    expected = ["1: HOST=[secret]", "3: export EMPTY=", "4: CERT=[secret]", "7: LAST = [secret]"]
    assert read(content, name).lines == expected


def test_a_password_column_goes_far_below_its_header(read):
    rows = BLOCK_BYTES // 5
    content = "user,password,state\n" + "rita,sunshine,ok\n" * rows + "omar,sunshine,ERROR\n"
    assert read(content, "users.csv", line=rows + 2).lines == [f"{rows + 2}: omar,[secret],ERROR"]
    assert "sunshine" not in read(content, "users.csv").model_dump_json()
