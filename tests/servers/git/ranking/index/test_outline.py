import pytest

from servers.git.ranking.index.outline import outline

SOURCES = {
    "py": (
        "class Cart:\n    @a\n    def total(self):\n        def each():\n            pass\n\nasync def pay(): 1",
        [("Cart.total", 3, 5), ("Cart.total.each", 4, 5), ("pay", 7, 7)],
    ),
    "js": (
        "class Cart {\n  total() {}\n}\nconst pay = () => {\n};\nexports.refund = function () {};\nx = {ship() {}}",
        [("Cart.total", 2, 2), ("pay", 4, 5), ("refund", 6, 6), ("ship", 7, 7)],
    ),
    "ts": (
        "abstract class Cart<T> {\n  total = (): number => 1;\n}\nexport async function pay(a: T) {\n}\n",
        [("Cart.total", 2, 2), ("pay", 4, 5)],
    ),
    "tsx": ("export const Cart = () => (\n  <b>{1}</b>\n);\n", [("Cart", 1, 3)]),
    "go": (
        "package a\nfunc (c *Cart[T]) Total() int {\n\treturn 1\n}\nfunc Pay() {}\n",
        [("Cart.Total", 2, 4), ("Pay", 5, 5)],
    ),
    "java": ("class Cart {\n  Cart() {}\n  int total() {\n  }\n}\n", [("Cart.Cart", 2, 2), ("Cart.total", 3, 4)]),
    "rs": (
        "impl<'a> Sum for Cart<'a> {\n    fn total(&self) {\n    }\n}\nfn pay() {}\n",
        [("Cart.total", 2, 3), ("pay", 5, 5)],
    ),
    "c": ("static char *cart_total(struct cart *c)\n{\n}\n", [("cart_total", 1, 3)]),
    "cpp": (
        "template <class T>\nint &Cart<T>::total(int n) const {\n}\nclass Bill { void pay() {} };\n",
        [("Cart.total", 2, 3), ("Bill.pay", 4, 4)],
    ),
    "rb": ("class Cart\n  def self.empty?\n    1\n\n  end\nend\n", [("Cart.empty", 2, 5)]),
    "php": ("<?php\nclass A {\n  public function pay()\n  {\n    a();\n  }\n}\n", [("A.pay", 3, 6)]),
    "phtml": ("<p>Hi</p>\n<?php function pay() {\n} ?>\n<p><?= pay() ?></p>\n", [("pay", 2, 3)]),
    "cs": (
        "namespace Shop;\nclass Cart<T> {\n  Cart() {}\n  public int Total()\n  {\n  }\n}\n",
        [("Cart.Cart", 3, 3), ("Cart.Total", 4, 6)],
    ),
    "kt": (
        "class Cart {\n    fun total(): Int {\n        return 1\n    }\n}\n\nfun String.pay() = 1\n",
        [("Cart.total", 2, 4), ("pay", 7, 7)],
    ),
    "swift": (
        "extension Cart {\n  init(a: Int) {}\n  var size: Int { 1 }\n  func total(of b: Int) -> Int {\n  }\n}\n",
        [("Cart.init", 2, 2), ("Cart.size", 3, 3), ("Cart.total", 4, 5)],
    ),
    "vue": (
        "<template>\n  <b>it's</b>\n</template>\n<script>\nexport default {methods: {\n  pay() {\n}}}\n</script>",
        [("pay", 6, 7)],
    ),
    "svelte": ('<script lang="ts">\n  const pay = (a: number) => 1;\n</script>\n{#if a}{/if}\n', [("pay", 2, 2)]),
    "ex": ("defmodule Cart do\n  def empty?(cart) do\n    1\n\n  end\nend\n", [("empty?", 2, 5)]),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", SOURCES)
def test_functions_have_their_names_and_lines(suffix, newline):
    source, expected = SOURCES[suffix]
    found = outline(source.replace("\n", newline).encode(), suffix).definitions
    assert [(each.name, each.start, each.end) for each in found if each.is_function] == expected


def test_a_syntax_error_loses_only_its_own_function():
    found = outline(b"def pay():\n    return 1\n\ndef broken(:\n", "py").definitions
    assert found[0][:3] == ("pay", 1, 2)


def test_a_comment_after_code_leaves_the_line_as_code():
    found = outline(b'"""About\nit."""\nimport os\nx = 1  # why\n# alone\n', "py")
    assert (found.prose, found.imports) == ([(1, 2), (5, 5)], [(3, 3)])
