"""A web page's own content as Markdown, through Beautiful Soup and markdownify."""

import re
from collections import Counter

import lxml  # noqa: F401 - so that its absence is reported like that of the others
from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from memhold.client.importing.converting.result import Converted
from memhold.client.importing.entries import Unreadable
from memhold.client.importing.limits import Limits

MAX_DEPTH = 200
# About the least memory that a parsed tag takes.
_BYTES_A_TAG = 512

_CODE = ("script", "style", "template", "head")
_MEDIA = ("img", "svg", "video", "audio", "iframe", "object", "canvas")
_AROUND = ("navigation", "banner", "contentinfo", "search")
_META = {"author": "author", "date": "date", "article:published_time": "date", "dcterms.created": "date"}
_META |= {"description": "description", "keywords": "keywords"}


def convert(page: str, limits: Limits) -> Converted:
    check_tags(page.count("<"), limits)
    soup = parse(page)
    converted = Converted("", soup.title.get_text().strip() if soup.title else "")
    for meta in soup.find_all("meta", content=True):
        if name := _META.get(str(meta.get("name") or meta.get("property")).lower()):
            converted.properties.setdefault(name, str(meta["content"]).strip())
    for row in soup.select("table.properties tr.property-row"):  # Notion's
        if row.th and row.td:
            values = [one.get_text() for one in row.td.select(".selected-value")] or [row.td.get_text()]
            converted.stated[row.th.get_text().strip()] = ", ".join(values).strip().lstrip("@")
    mains = soup.select("main, [role=main]")
    content = mains[0] if len(mains) == 1 and mains[0].get_text(strip=True) else soup
    around = content.find_all(lambda tag: tag.name == "nav" or tag.get("role") in _AROUND)
    if around or content is not soup:
        converted.left_out["pages' navigation and surroundings"] += 1
    for tag in around:
        tag.decompose()
    converted.markdown = as_markdown(content, converted.left_out)
    return converted


def check_tags(count: int, limits: Limits) -> None:
    """Refuses at once what would run out of memory only after many seconds."""
    if count >= (most := limits.converting_bytes // _BYTES_A_TAG):
        raise Unreadable(f"has {most:,} tags or more; split it, or save it as text")


def parse(page: str) -> BeautifulSoup:
    """lxml closes what a page leaves open, as a browser does."""
    soup = BeautifulSoup(page, "lxml")
    level: list[Tag] = [soup]
    for _ in range(MAX_DEPTH):
        if not (level := [child for tag in level for child in tag.children if isinstance(child, Tag)]):
            return soup
    raise Unreadable(f"is nested more than {MAX_DEPTH} deep")


def as_markdown(content: Tag, left_out: Counter[str]) -> str:
    for tag in content.find_all([*_CODE, *_MEDIA]):
        if not tag.decomposed:
            left_out["images and other media"] += tag.name in _MEDIA
            described = str(tag.get("alt") or "").strip()
            tag.replace_with(f"[image: {described}]" if described else "")
            tag.decompose()
    for link in content.find_all("a", href=re.compile(r"^(#|data:|javascript:)")):
        del link["href"]
        if link.get_text().strip(" \u200b") in ("¶", "#", "↑", "🔗", ""):
            link.clear()
    converter = MarkdownConverter(
        heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False, table_infer_header=True
    )
    return re.sub(r"\n(?:[ \t\xa0]*+\n){2,}", "\n\n", converter.convert_soup(content)).strip()
