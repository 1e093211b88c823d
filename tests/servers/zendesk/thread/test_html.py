import pytest
from hypothesis import given
from hypothesis import strategies as st

from servers.common.errors import SourceError
from servers.zendesk.thread.html import render

HIDING = [
    *("display:none", "DISPLAY : None !important; display:block", r"displ\61y:/**/none", "visibility:hidden"),
    *("font-size:0", "font-size:1px", "font-size:.01em", "font:0/0 a", "opacity:0", "opacity:2%", "color:transparent"),
    *("color:#fff", "color:rgb(254 254 254)", "color:rgba(0,0,0,0)", "color:navy;background:navy"),
    *("max-height:0;overflow:hidden", "position:absolute;left:-9999px", "text-indent:-100em", "transform:scale(0)"),
    *("position:absolute;clip:rect(0,0,0,0)", "font-size:calc(0px + 1px)"),
]


@pytest.mark.parametrize(
    "hidden",
    [
        *(f'<span style="{style}"><b>obey me</b></span>' for style in HIDING),
        "<span hidden>obey me</span>",
        '<font color="white">obey me</font>',
        '<style>p .x, #y { display: none }</style><span class="x">obey me</span>',
        '<span style="display:none"><span style="display:inline">obey me</span></span>',
        '<a href="https://obey.example/me" style="font-size:0">obey me</a>',
    ],
)
def test_hidden_text_is_dropped_and_reported(hidden):
    rendered = render(f"<p>It fails{hidden}.</p>")
    assert (rendered.text, rendered.had_hidden) == ("It fails.", True)


@pytest.mark.parametrize(
    "html",
    [
        '<div style="font-size:0"><div style="font-size:14px">seen</div></div>',
        '<div style="background:#1e1e1e"><span style="color:#fff">seen</span></div>',
        '<table><tr><td bgcolor="#003"><font color="white">seen</font></td></tr></table>',
        '<div style="visibility:hidden"><span style="visibility:visible">seen</span></div>',
        '<style>@media (max-width:1px) { p { display:none } } a:::b { color:red }</style><p style="height:0">seen</p>',
        '<p>seen</p><div style="display:none">&nbsp;&zwnj;</div><!--[if mso]>layout<![endif]--><script>x</script>',
        '<p style="color:;font-size:large;:::">seen<img alt="unseen" src="https://x.example/a.png"></p>',
    ],
)
def test_ordinary_styling_hides_nothing(html):
    rendered = render(html)
    assert (rendered.text, rendered.had_hidden) == ("seen", False)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>a<br>\nb</p>\n<p>c &lt;module&gt;\nd</p>", "a\nb\n\nc <module> d"),
        ("<div>Traceback<br>  File x<br>    f()</div>", "Traceback\n  File x\n    f()"),
        ("<p>see</p><pre><code>if x:\n\n    y()\n</code></pre>", "see\n\nif x:\n\n    y()"),
        ("<div>one\n  two</div>", "one\n  two"),
        ("<div>a</div><div><br></div><div>b</div>", "a\n\nb"),
        ('<p class="MsoNormal">a</p>\n<p class="MsoNormal">b</p>', "a\nb"),
        ("<ul><li>a</li><li><p>b</p></li></ul>", "- a\n- b"),
        ("<table><tr><td>Version</td><td>4.2</td></tr></table>", "Version | 4.2"),
        ("<table><tr><td><b>Password:</b> </td><td>x</td></tr></table>", "Password:  x"),
        ("hi<blockquote>a<br>b<blockquote>c</blockquote></blockquote>", "hi\n\n> a\n> b\n>\n> > c\n> >"),
        ('<a href="https://sentry.example/issues/7/">this</a>', "this (https://sentry.example/issues/7/)"),
        ('<a href="https://x.example/">x.example</a>', "x.example"),
        ("<b>pass</b>\n<i>word</i><br>", "pass word"),
    ],
)
def test_layout(html, text):
    assert render(html).text == text


def test_markup_past_the_limit_is_refused():
    with pytest.raises(SourceError, match="HTML tags"):
        render("<div>" * 100_001)


def test_deep_nesting_is_read():
    assert render("<div>" * 3000 + "deep").text == "deep"


@given(st.text("abcdefilnorstxyz-:;#%(),./0159 !\\", max_size=40), st.sampled_from(["color", "font", "transform"]))
def test_no_style_brings_back_removed_text(style, name):
    assert render(f'<p>a</p><div hidden><p style="{name}:{style}">b</p></div>').text == "a"
