import pytest
from hypothesis import given
from hypothesis import strategies as st

from servers.zendesk.thread.html import render

HIDING = [
    *("display:none", "DISPLAY : None !important; display:block", r"displ\61y:/**/none", "visibility:hidden"),
    *("font-size:0", "font-size:1px", "font-size:.01em", "font:0/0 a", "opacity:0", "opacity:2%", "color:transparent"),
    *("color:#fff", "color:rgb(254 254 254)", "color:rgba(0,0,0,0)", "color:navy;background:navy"),
    *("max-height:0;overflow:hidden", "position:absolute;left:-9999px", "text-indent:-100em", "transform:scale(0)"),
    *("position:absolute;clip:rect(0,0,0,0)", "font-size:calc(0px + 1px)"),
]
QUERIES = [
    *("screen", "all", "", "not print", "print, SCREEN", "only screen and (min-width:1px)", "(max-width:9999px)"),
    *("(width >= 40em)", "(1px < width <= 9999px)", "(prefers-color-scheme:light)", "not all and (max-width:1px)"),
    "((max-width:1px) or (min-height:1px))",
]
HIDING_RULES = [
    *(f"@media {query} {{ .x {{ display:none }} }}" for query in QUERIES),
    *("@supports (color:red) { @media screen { .x { font-size:0 } } }", "@layer a { .x { opacity:0 } }"),
    *(".x { @media screen { display:none } }", "#i { display:none } span { display:inline }"),
    *("body > p span:not(.y, .z):nth-of-type(1) { display:none }", "head + body [id=i], a:::b { display:none }"),
]


@pytest.mark.parametrize(
    "hidden",
    [
        *(f'<span style="{style}"><b>obey me</b></span>' for style in HIDING),
        *(f'<style>{css}</style><span id="i" class="x">obey me</span>' for css in HIDING_RULES),
        '<style media="screen">.x{display:none}</style><span class="x">obey me</span>',
        '<span style="color:#fff;background:linear-gradient(#fff,#fefefe)">obey me</span>',
        '<span style="color:#fff;background:linear-gradient(transparent,transparent)">obey me</span>',
        '<span style="color:#fff;background:url()">obey me</span>',
        '<span style="color:transparent;background:url(a.png)">obey me</span>',
        '<span style="background:url(a.png)"><b style="color:red;background:red">obey me</b></span>',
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
        '<div style="color:#fff;background:linear-gradient(#123,#246)">seen</div>',
        '<div style="background-image:-webkit-radial-gradient(#fff,navy)"><b style="color:#fff">seen</b></div>',
        """<div style="color:#fff;background:#fff url('cid:a') no-repeat">seen</div>""",
        '<table><tr><td background="a.png"><font color="white">seen</font></td></tr></table>',
        '<style>@media print { p { display:none } }</style><style media="print">p { opacity:0 }</style><p>seen</p>',
        "<style>@media screen and (max-width:600px) { p { display:none } }</style><p>seen</p>",
        "<style>@media (prefers-color-scheme:dark) { p { color:#fff } }</style><p>seen</p>",
        "<style>p::before, p:after, p:hover, div p, p + p { display:none }</style><p>seen</p>",
        "<style>p { display:none } @media (min-width:600px) { p { display:block } }</style><p>seen</p>",
        '<div style="color:#fff;background:var(--brand)">seen</div>',
        '<div style="color:#fff;background-color:oklch(0.3 0.1 250)">seen</div>',
        '<div style="color:#fff;background:linear-gradient(var(--a),var(--b))">seen</div>',
        '<div style="color:var(--text);background:#000">seen</div>',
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


@pytest.mark.parametrize(
    "css",
    [
        "@media (min-width:1500px) { p { display:none } }",
        "@media (max-width:1000px) { p { display:none } }",
        "@media (color) { p { display:none } }",
        "p:has(b) { display:none }",
        "p:not(div p) { display:none }",
        "body { & p { display:none } }",
    ],
)
def test_text_that_may_be_hidden_is_kept_and_reported(css):
    rendered = render(f"<style>{css}</style><p><b>maybe</b></p>")
    assert (rendered.text, rendered.had_hidden, rendered.limit_passed) == ("maybe", True, None)


@pytest.mark.parametrize(("combinator", "element"), [(" ", "<div>"), (" ~ ", "<div></div>")])
def test_a_long_selector_is_matched_without_backtracking(combinator, element):
    selector = combinator.join(["div"] * 9)
    body = f"<b></b><u>{element * 90}<div>hello"
    unmatched = render(f"<style>b{combinator}{selector}{{display:none}}</style>{body}")
    assert (unmatched.text, unmatched.had_hidden) == ("hello", False)
    assert render(f"<style>{selector}{{display:none}}</style>{body}").text == ""


def numbered(fragment, count):
    return "".join(fragment.replace("¤", str(number)) for number in range(count))


COSTLY = {
    "tags": "<br>" * 100_001,
    "nesting": "<div>" * 50_000,
    "nesting in svg": "<svg>" + "<link>" * 30_000 + "</x>" * 30_000,
    "reopened formatting": numbered("<p><b class=c¤>x</p>", 4000),
    "end tags in comments": numbered("<p><b class=c¤><!--</b>--></p>x", 4000),
    "end tags in attributes": numbered('<p><b class=c¤><img alt="</b>"></p>x', 4000),
    "end tags in raw text": numbered("<p><b class=c¤><title></b></title></p>x", 4000),
    "a large formatting element": f"<p><b title={'a' * 200_000}>" + "<p>x" * 10_000,
    "attributes": f"<p {numbered('a¤ ', 50_000)}>",
    "attributes of the body": numbered("<body a¤></body>", 20_000),
    "rules times elements": f"<style>{'p{top:0}' * 3000}</style>" + "<p>x</p>" * 3000,
    "counting siblings": f"<style>{numbered('p:nth-child(¤){top:0}', 50)}</style>" + "<p>x</p>" * 20_000,
    "nested rules": f"<style>{'@media all{' * 100}</style>",
    "brackets": f"<style>p{'[' * 5000}{']' * 5000}{{top:0}}</style>",
    "digits": f"<p style='top:{'9' * 5000}px'>&#{'9' * 5000};",
}


@pytest.mark.parametrize("name", COSTLY)
def test_markup_past_a_limit_is_read_as_plain_text_and_reported(name):
    rendered = render(f"<script>unseen</script><p>It <b>fails</b> &amp; stops</p>{COSTLY[name]}")
    assert rendered.text.startswith("It fails & stops")
    assert rendered.limit_passed and rendered.had_hidden


def test_a_long_ordinary_message_is_within_the_limits():
    css = numbered(".c¤ td, #i¤ > a { color:#333; margin:0 }", 800) + "table td font, p.MsoNormal { font-size:11pt }"
    row = '<tr><td class="c7"><p class="MsoNormal"><font face="Arial"><b>row ¤</b></font><o:p></o:p></p></td></tr>'
    rendered = render(f'<style>{css}</style><font size="2"><!--[if mso]><b><![endif]--><table>{numbered(row, 3000)}')
    assert (rendered.limit_passed, rendered.had_hidden, rendered.text.count("row")) == (None, False, 3000)


def test_deep_nesting_is_read():
    assert render("<div>" * 3000 + "deep").text == "deep"


@given(st.text("abcdefilnorstxyz-:;#%(),./0159 !\\", max_size=40), st.sampled_from(["color", "font", "transform"]))
def test_no_style_brings_back_removed_text(style, name):
    assert render(f'<p>a</p><div hidden><p style="{name}:{style}">b</p></div>').text == "a"
