import pytest

from servers.common.errors import SourceError
from servers.zendesk.backends.rest.search import _as_zendesk
from servers.zendesk.query import parse


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("status: open", "status:open"),
        ("Status = 'Open', priority >= high", "status:open priority>=high"),
        ("created > 2026-03-01 subject: crash", "created>2026-03-01 subject:crash"),
        ("status!=solved", "-status:solved"),
        ("export AND NOT status:solved", "export -status:solved"),
        ("not tags:spam", "-tags:spam"),
        ("status:new OR status:open", "status:new status:open"),
        ("status:new or status:open and export", "status:new status:open export"),
        ("status:new,open", "status:new status:open"),
        ("tags:vip AND tags:billing", 'tags:"vip billing"'),
        ("has_attachment:yes", "has_attachment:true"),
        ("has_attachment: No", "has_attachment:false"),
        ("export \u2013login", "export -login"),
        ("export - minor_units() fails", "export minor_units() fails"),
    ],
)
def test_a_plain_meaning_is_understood(typed, meant):
    assert parse(typed) == parse(meant)


def test_words_that_only_look_like_operators_stay_words():
    query = parse('status:open does not save or load "NOT" KeyError: format:pdf')
    words = ["does", "not", "save", "or", "load", "NOT", "KeyError", "format pdf"]
    assert [(each.text, each.negated) for each in query.phrases] == [(word, False) for word in words]


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("status:open NOT export", "write -export"),
        ("!export", "write -WORD"),
        ("export OR login", "search once for each"),
        ("export | login", "search once for each"),
        ("status:open or priority:high", "search once for each"),
        ("status:open OR NOT status:new", "search once for each"),
        ("status:open AND status:new", "Leave out AND"),
        ("(status:new OR status:open)", "no brackets"),
        ("-(export login)", "no brackets"),
        ("tags:(a b)", "no brackets"),
        ("is:open", "Write status:open"),
        ("-is:urgent", "Write -priority:urgent"),
        ("has:attachment", "Write has_attachment:true"),
        ("label:vip", "Write tags:vip"),
        ("staus:open", "Write status:open"),
        ("created:>2026-03-01", "write created>2026-03-01"),
        ("has_attachment:maybe", "true, false"),
        ("tags:a,b", "for either tag"),
        ("export status:", "no value"),
        ("tags: status:open", "no value"),
    ],
)
def test_any_other_is_refused_with_the_right_spelling(typed, advice):
    with pytest.raises(SourceError, match=advice):
        parse(typed)


@pytest.mark.parametrize(
    "term", ["satisfaction:bad", "custom_status_id:7", "support_type:all", "recipient:a@b.example"]
)
def test_zendesks_own_keywords_reach_it_as_filters(term):
    assert _as_zendesk(parse(term)) == f"type:ticket {term}"
