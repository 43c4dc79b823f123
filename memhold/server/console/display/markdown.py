"""A memory's Markdown as HTML. The text is untrusted: it gets no raw HTML, no images, and only web and mail links."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.token import Token

# Some inputs cost the parser more than linear time, so a longer text is shown as it was written.
LONGEST_RENDERED = 40_000
# A short text can also ask for a huge page: a table's short rows are filled up with empty cells, and each use of a
# link reference repeats its address. Such a text is shown as it was written too. A token takes about 500 bytes.
_MOST_BLOCK_TOKENS = 20_000
_MOST_ATTRIBUTE_CHARACTERS = 200_000
_LINKABLE = re.compile(r"https?://[^/\\]|mailto:", re.IGNORECASE)
_LINE_MARKS = re.compile(r"^[ \t]*(?:#{1,6} |> |```\w*$|\|?[-:| ]{5,}$)", re.MULTILINE)
_TABLE_ROW = re.compile(r"^\| (.*) \|$", re.MULTILINE)
_UNMARKED_BREAK = re.compile(r"(?<=\w)\n+(?=[A-Z0-9])")
_PAIRED_MARKS = re.compile(r"\*\*(?=\w)([^*\n]+)\*\*|`([^`\n]+)`")


class _TooLarge(Exception):
    pass


class _BoundedTokens(list["Token"]):
    def append(self, token: "Token") -> None:
        if len(self) >= _MOST_BLOCK_TOKENS:
            raise _TooLarge
        super().append(token)


def rendered(text: str) -> Markup:
    try:
        tokens = _parsed(text)
    except _TooLarge:
        return Markup("<pre>{}</pre>").format(text)
    for token in _walk(tokens):
        _sanitise(token)
    return Markup(_parser().renderer.render(tokens, _parser().options, {}))


def _parsed(text: str) -> list["Token"]:
    if len(text) > LONGEST_RENDERED:
        raise _TooLarge
    tokens = _parser().parse(text)
    if sum(len(str(value)) for token in _walk(tokens) for value in token.attrs.values()) > _MOST_ATTRIBUTE_CHARACTERS:
        raise _TooLarge
    return tokens


def _bound_tokens(state: "StateCore") -> None:
    state.tokens = _BoundedTokens()


def plain(snippet: str) -> str:
    """For a line in a list: without the marks of headings, fences, tables, bold and code."""
    text = _TABLE_ROW.sub(lambda row: row[1].replace(" | ", ", ") + ";", _LINE_MARKS.sub("", snippet))
    return _UNMARKED_BREAK.sub(" · ", _PAIRED_MARKS.sub(lambda found: found[1] or found[2], text))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            """A link that is refused stays in the text as it was typed."""
            return _LINKABLE.match(url) is not None

    parser = Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    parser.core.ruler.before("block", "bound_tokens", _bound_tokens)
    parser.add_render_rule("image", _image)
    parser.add_render_rule("table_open", lambda *_: '<div class="scroller" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


def _walk(tokens: Sequence["Token"]) -> Iterator["Token"]:
    for token in tokens:
        yield token
        yield from token.children or ()


def _sanitise(token: "Token") -> None:
    if token.type == "link_open":
        token.attrs = {"href": token.attrs["href"], "rel": "noopener noreferrer nofollow"}
    elif token.type in ("heading_open", "heading_close"):
        token.tag = f"h{min(6, int(token.tag[1]) + 1)}"  # the page's own title is the only h1
    elif token.type == "fence":
        token.info = ""  # it would become a class
    elif style := token.attrs.pop("style", None):  # a column's alignment; the policy allows no inline style
        token.attrs["class"] = str(style).replace("text-align:", "align-")


def _image(renderer: Any, tokens: Sequence["Token"], at: int, *_: object) -> str:
    """Loading an image would tell its host who reads the memory, and when. So it is named, and never fetched."""
    image = tokens[at]
    return Markup('<span class="unloaded">Image, not loaded: {} ({})</span>').format(image.content, image.attrs["src"])
