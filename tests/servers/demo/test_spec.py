import shutil
import sys

import pytest

from servers.common.text.traces import parse_errors
from servers.demo.cache import demo_world
from servers.demo.spec import recorded_trace
from servers.demo.world import DATA
from tests.servers.demo.reproductions import REPRODUCTIONS


def outline(trace):
    # Python 3.12 inlines comprehensions, and 3.14 rewords some messages.
    [error] = parse_errors(trace)
    return [
        (link.type, sys.version_info < (3, 14) and link.message, [f for f in link.frames if f.function != "<listcomp>"])
        for link in error.chain()
    ]


@pytest.mark.parametrize("name", sorted(file.stem for file in (DATA / "traces").iterdir()))
def test_a_trace_is_what_the_product_prints_at_that_release(name, shared_cache, tmp_path):
    reproduction = REPRODUCTIONS[name]
    if not shutil.which(reproduction.command[0]):
        pytest.skip(f"{reproduction.command[0]} is not installed")
    assert outline(reproduction.run(demo_world(shared_cache).repository, tmp_path)) == outline(recorded_trace(name))


@pytest.mark.parametrize(
    ("name", "fixed_in"), [("proration", "v4.17.0"), ("postcode", "main"), ("export-jpy", "v4.17.0")]
)
def test_the_same_job_works_where_the_story_says_so(name, fixed_in, shared_cache, tmp_path, monkeypatch):
    monkeypatch.setattr(REPRODUCTIONS[name], "tag", fixed_in)
    assert REPRODUCTIONS[name].run(demo_world(shared_cache).repository, tmp_path) == ""
