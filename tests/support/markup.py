"""Just enough of an HTML parser to look at a page's elements, text and forms."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

_VOID = {"br", "hr", "img", "input", "link", "meta"}


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def elements(self):
        nested = (child for child in self.children if isinstance(child, Element))
        return [element for child in nested for element in (child, *child.elements)]

    @property
    def raw_text(self):
        return "".join(child if isinstance(child, str) else child.raw_text for child in self.children)

    @property
    def text(self):
        return " ".join(self.raw_text.split())

    def find(self, tag, **attributes):
        return [e for e in self.elements if e.tag == tag and attributes.items() <= e.attributes.items()]


class Document(Element, HTMLParser):
    def __init__(self, html):
        Element.__init__(self, "", {})
        HTMLParser.__init__(self)
        self._open = [self]
        self.feed(str(html))
        self.close()

    def handle_starttag(self, tag, attrs):
        self._open[-1].children.append(element := Element(tag, dict(attrs)))
        if tag not in _VOID:
            self._open.append(element)

    def handle_endtag(self, tag):
        if tag not in _VOID:
            assert self._open.pop().tag == tag, f"</{tag}> closes another element"

    def handle_data(self, data):
        self._open[-1].children.append(data)
