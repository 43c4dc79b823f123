"""Takes out the markup that costs a reader room and tells them nothing: link targets, anchors and escapes."""

import re

_NOISE = re.compile(
    # Every alternative starts in one of these ways. Checking that first spares most characters the whole list.
    r"(?=[`!\[<\\-]|[ \t][ \t`{])(?:"
    r"(?P<code>^[ \t]*```(?s:.*?)(?:^[ \t]*```|\Z)|`[^`\n]{1,300}`)"
    r"|(?<![\w\])])!?\[(?P<label>(?:[^\[\]]|\[[^\[\]]{0,80}\]){0,300})\]"
    r"\((?=[^\s)]{0,300}[/.#])(?:[^\s()]|\([^\s()]{0,80}\)){1,600}(?: \"[^\"\n]{0,200}\")?\)"
    r"|<a (?:name|id)=\"[^\"\n]{0,300}\"> ?</a>|[ \t]\{#[\w.-]{1,100}\}"
    r"|(?P<padding>(?<=\|) {2,}|(?<=\S) {2,40}(?=\|))|(?P<rule>(?<=---)-+(?=:? ?\|))"
    r"|\\(?P<escaped>[!-/:-@\[\]^_{}~]))",
    re.MULTILINE,
)
# Converters that escape all punctuation leave this at each sentence's end. Elsewhere a backslash may be meant.
_ESCAPED_STOP = re.compile(r"\\\.(?<=[a-z]{2}..)(?:\s|$)")
_BLANK_LINES = re.compile(r"\n(?:[ \t\r]*\n){2,}")


class Cleaner:
    """For the parts of one memory."""

    def __init__(self, content: str, *, keep_links: bool) -> None:
        self._unescapes = "\\." in content and _ESCAPED_STOP.search(content) is not None
        self._keep_links = keep_links

    def clean(self, text: str) -> str:
        return _BLANK_LINES.sub("\n\n", _NOISE.sub(self._replacement, text))

    def _replacement(self, found: re.Match[str]) -> str:
        match found.lastgroup:
            case "code":
                return found[0]
            case "label":
                return found[0] if self._keep_links else _NOISE.sub(self._replacement, found["label"])
            case "escaped":
                return found["escaped"] if self._unescapes else found[0]
            case "padding":
                return " "
        return ""
