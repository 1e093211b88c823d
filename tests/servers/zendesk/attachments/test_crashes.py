import pytest

from tests.servers.common.text.traces.test_apple import REPORTS
from tests.servers.zendesk.attachments.test_archives import zipped


@pytest.mark.parametrize("name", REPORTS)
@pytest.mark.parametrize("saved", [str.encode, lambda report: zipped({"Shop.ips": report})], ids=["plain", "zipped"])
def test_an_attached_crash_report_gives_one_error_with_its_frame(read, name, saved):
    [error] = read(saved(REPORTS[name]), "crash").errors
    assert (error.type, error.frames[0].file, error.frames[0].line) == ("EXC_BREAKPOINT", "CartModel.swift", 88)
