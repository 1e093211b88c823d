import asyncio
import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile

import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from servers.common.deadline import deadline
from servers.common.errors import SourceError
from servers.common.text.redact import Redactor, redact
from servers.zendesk.attachments import limits

LOG = b"INFO ready\nERROR disk full\n"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
                archive.addfile(entry)
            else:
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def pdf(*texts, password=None):
    def named(**values):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    writer = pypdf.PdfWriter()
    font = named(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in texts:
        page = writer.add_blank_page(300, 300)
        page[NameObject("/Resources")] = named(Font=named(F=font))
        content = StreamObject()
        content.set_data(f"BT /F 9 Tf 10 200 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def reasons(digest):
    return {each.name: each.reason for each in digest.unread}


BUNDLE = zipped(
    {
        "logs/app.log": LOG,
        "logs/old.tar.xz": lzma.compress(
            tarred({"./app.log.1.gz": gzip.compress(LOG, mtime=0), "in.zip": zipped({"a.log": LOG})})
        ),
        "VERSION": "4.18.0\n",
        "__MACOSX/._VERSION": bytes(99),
    }
)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_compressed_log_reads_as_the_log(read, compress):
    assert read(compress(LOG)) == read(LOG)


def test_a_nested_bundle_is_one_digest(read):
    digest = read(BUNDLE)
    assert digest.members == ["logs/app.log", "logs/old.tar.xz/app.log.1.gz", "logs/old.tar.xz/in.zip/a.log", "VERSION"]
    assert [(group.message, group.count, group.member) for group in digest.groups] == [("disk full", 3, "logs/app.log")]
    assert (digest.versions, digest.unread) == (["version 4.18.0"], [])


def test_a_member_or_a_folder_can_be_read_alone(read):
    assert read(BUNDLE, member="logs/old.tar.xz/in.zip/a.log", line=2).lines == ["2: ERROR disk full"]
    assert read(BUNDLE, member="logs/old.tar.xz").groups[0].count == 2
    with pytest.raises(SourceError, match="No such member"):
        read(BUNDLE, member="logs/app")


def test_search_covers_every_member_and_their_names(read):
    assert read(BUNDLE, search="DISK").lines[1] == "logs/old.tar.xz/app.log.1.gz:2: ERROR disk full"
    assert read(BUNDLE, search="a.log").members == ["logs/old.tar.xz/in.zip/a.log"]


def test_redacted_member_names_still_open_their_members(read):
    files = {
        "ann@x.example/a.log": "one",
        "bo@x.example/a.log": "two",
        "home/dana/a.log": "three",
        "../Dana Whitfield.txt": "four",
    }
    bundle, redactor = zipped(files), Redactor(names=["Dana Whitfield"])
    names = read(bundle, redactor=redactor).members
    assert names == ["[email]@x.example/a.log", "[email]@x.example/a.log (2)", "home/[user]/a.log", "../[name-1].txt"]
    for name, content in zip(names, files.values(), strict=True):
        assert read(bundle, redactor=redactor, member=redact(name), line=1).lines == [f"1: {content}"]


def test_what_is_not_read_is_listed_with_the_reason(read):
    locked = bytearray(zipped({"secret.log": LOG}))
    locked[locked.index(b"PK\1\2") + 8] |= 1
    files = {
        "shot.png": PNG,
        "core": b"\x7fELF" + bytes(range(256)),
        "locked.zip": bytes(locked),
        "broken.zip": zipped({"a.log": LOG})[:-30],
        "odd.zip": zipped({"a.log": LOG}, zipfile.ZIP_LZMA),
        "more.7z": b"7z\xbc\xaf\x27\x1c",
        "notes.docx": zipped({"[Content_Types].xml": "<Types/>"}),
        "locked.pdf": pdf("hello", password="x"),
        "link": "/etc/hostname",
        "app.log": LOG,
    }
    digest = read(tarred(files))
    assert {name: reason.split(",")[0].split(";")[0] for name, reason in reasons(digest).items()} == {
        "shot.png": "an image",
        "core": "not text",
        "locked.zip/secret.log": "encrypted",
        "broken.zip": "damaged or cut short",
        "odd.zip/a.log": "compressed with a method other than Deflate",
        "more.7z": "a 7z",
        "notes.docx": "an Office document",
        "locked.pdf": "encrypted",
        "link": "a link or a device",
    }
    assert digest.groups[0].member == "app.log"


def test_what_comes_before_the_damage_is_used(read):
    log = LOG + b"".join(b"INFO request %d\n" % number for number in range(9000))
    digest = read(gzip.compress(tarred({"app.log": log}))[:-4000], "logs.tgz")
    assert digest.groups[0].message == "disk full"
    assert reasons(digest) == {"app.log": "damaged or cut short", "logs.tgz": "damaged or cut short"}


def test_a_damaged_tar_header_is_not_taken_for_the_end(read):
    archive = bytearray(tarred({"a.log": LOG, "b.log": LOG}))
    archive[1024 + 150] ^= 0xFF
    assert reasons(read(bytes(archive), "logs.tar")) == {"logs.tar": "damaged or cut short"}


def test_a_pdf_gives_its_text_and_owns_up_to_pages_without_any(read):
    digest = read(pdf("ERROR no mail for dana@customer.example", ""), "report.pdf")
    assert digest.groups[0].message == "no mail for [email]@customer.example"
    assert reasons(digest) == {"report.pdf": "1 of its 2 pages gave no text, and may be scans"}


def test_pdfs_that_ask_for_endless_work_are_stopped_at_one_limit(read, monkeypatch):
    monkeypatch.setattr("servers.zendesk.attachments.pdf.PDF_LEAST_SECONDS", 1)
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf("a) Tj (" * 100_000)))
    writer.pages[0].compress_content_streams()
    for _ in range(300):
        writer.add_page(writer.pages[0])
    writer.write(buffer := io.BytesIO())
    digest = read(zipped({"a.pdf": buffer.getvalue(), "b.pdf": buffer.getvalue(), "app.log": LOG}))
    too_complex = "a PDF that takes more than the limit of 1 s or 768 MB to read"
    assert reasons(digest) == {"a.pdf": too_complex, "b.pdf": too_complex}
    assert digest.groups[0].message == "disk full"


def test_an_image_is_returned_only_on_request(read):
    assert read(PNG).image is None
    assert read(PNG, screenshots=True).image.media_type == "image/png"
    assert read(zipped({"a.png": PNG}), screenshots=True).image is None
    assert read(zipped({"a.png": PNG}), screenshots=True, member="a.png").image
    assert "larger than" in read(PNG + bytes(limits.LARGEST_IMAGE), screenshots=True).unread[0].reason


@pytest.mark.parametrize(
    "image",
    [
        lambda height: PNG[:8] + struct.pack(">I4sII", 13, b"IHDR", 800, height) + bytes(20),
        lambda height: b"GIF89a" + struct.pack("<HH", 800, height) + bytes(30),
        lambda height: b"\xff\xd8\xff\xc0" + struct.pack(">HBHHB", 17, 8, height, 800, 3) + bytes(30),
    ],
    ids=["png", "gif", "jpeg"],
)
def test_an_image_too_tall_for_a_model_is_listed_as_unread(read, image):
    assert read(image(8_000), screenshots=True).image
    digest = read(image(8_001), screenshots=True)
    assert digest.image is None
    assert digest.unread[0].reason == "an image of 800 by 8,001 pixels, over the limit of 8,000 a side"


def test_a_size_past_the_limit_is_refused_from_the_header_alone(read):
    entry = tarfile.TarInfo("huge.log")
    entry.size = 5 << 30
    assert reasons(read(entry.tobuf() + LOG)) == {"app.log": "unpacks to more than the limit of 2,048 MB"}


@pytest.mark.parametrize(
    ("limit", "value", "content", "reason"),
    [
        ("MOST_UNPACKED", 1 << 20, gzip.compress(LOG * 99_000), "unpacks to more than the limit of 1 MB"),
        (
            "ANY_EXPANSION",
            1 << 20,
            bz2.compress(b"\n" * 2_000_000),
            "unpacks to more than the limit of 10,000 times its size",
        ),
        (
            "ANY_EXPANSION",
            1 << 20,
            gzip.compress(b"a" * 9_000_000),
            "unpacks to more than the limit of 900 times its size",
        ),
        ("MOST_MEMBERS", 2, zipped(dict.fromkeys("abc", LOG)), "holds more than the limit of 2 files"),
        ("MOST_MEMBERS", 2, tarred(dict.fromkeys("abc", LOG)), "holds more than the limit of 2 files"),
    ],
    ids=["size", "expansion", "deflate", "zip members", "tar members"],
)
def test_each_limit_is_named(read, monkeypatch, limit, value, content, reason):
    monkeypatch.setattr(limits, limit, value)
    assert reasons(read(content)) == {"app.log": reason}


def test_nesting_has_a_limit(read):
    content = LOG
    for _ in range(limits.MOST_LAYERS):
        content = gzip.compress(content)
    assert read(content).groups
    assert reasons(read(gzip.compress(content))) == {"app.log": "nested more than the limit of 8 layers deep"}


def test_a_long_list_of_members_is_cut_and_says_so(read):
    digest = read(zipped({f"{number}.log": "" for number in range(50)} | {"last.log": LOG}))
    assert (len(digest.members), digest.members[0]) == (20, "last.log")
    assert digest.more.startswith("31 more members.")


async def test_reading_stops_when_its_call_has_ended(read):
    async def read_when(ended):
        await ended.wait()
        return await asyncio.to_thread(read, BUNDLE)

    ended = asyncio.Event()
    async with deadline(30, lambda *_: asyncio.sleep(0)):
        reading = asyncio.create_task(read_when(ended))
    ended.set()
    with pytest.raises(SourceError, match="took too long"):
        await reading


SAMPLES = [
    BUNDLE,
    tarred({"a.log": LOG, "b.zip": BUNDLE}),
    pdf("ERROR x"),
    b'[{"level": "error", "msg": "x", "err": {}}]',
]


@given(
    st.sampled_from(SAMPLES),
    st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), max_size=6),
    st.floats(0.5, 1),
)
def test_no_damage_raises(read, sample, changes, kept):
    content = bytearray(sample)
    for place, byte in changes:
        content[int(place * len(content))] = byte
    assert read(bytes(content[: int(kept * len(content))])).name == "app.log"
