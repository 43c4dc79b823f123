"""A memory's Markdown as HTML. The text is untrusted: it gets no raw HTML, no images, and only web and mail links."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Some inputs cost the parser more than linear time, so a longer text is shown as it was written.
LONGEST_RENDERED = 40_000
_LINKABLE = re.compile(r"https?://[^/\\]|mailto:", re.IGNORECASE)
_LINE_MARKS = re.compile(r"^[ \t]*(?:#{1,6} |> |```\w*$|\|?[-:| ]{5,}$)", re.MULTILINE)
_TABLE_ROW = re.compile(r"^\| (.*) \|$", re.MULTILINE)
_UNMARKED_BREAK = re.compile(r"(?<=\w)\n+(?=[A-Z0-9])")
_PAIRED_MARKS = re.compile(r"\*\*(?=\w)([^*\n]+)\*\*|`([^`\n]+)`")


def rendered(text: str) -> Markup:
    if len(text) > LONGEST_RENDERED:
        return Markup("<pre>{}</pre>").format(text)
    parser = _parser()
    tokens = parser.parse(text)
    for token in _walk(tokens):
        _tame(token)
    return Markup(parser.renderer.render(tokens, parser.options, {}))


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
    parser.add_render_rule("image", _image)
    parser.add_render_rule("table_open", lambda *_: '<div class="scroller" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


def _walk(tokens: Sequence["Token"]) -> Iterator["Token"]:
    for token in tokens:
        yield token
        yield from token.children or ()


def _tame(token: "Token") -> None:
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
