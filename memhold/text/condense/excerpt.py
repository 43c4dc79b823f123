"""A choice of lines from a longer text, kept in their order, with the gaps marked."""

GAP = "…"
_GAP_COST = len(GAP.encode()) + 1
_FOOTER_COST = 60
# Room for the lines that must be kept, well inside the size of one memory.
CEILING = 200_000


def cost(line: str) -> int:
    return len(line.encode(errors="replace")) + 1


def shorten(line: str, most: int, around: int = 0) -> str:
    """Cut between words, so that no path or number is left half written, and keep the position `around` in view."""
    if len(line) <= most:
        return line
    start = 0 if around < most // 2 else line.find(" ", around - most // 4, around) + 1 or around - most // 4
    end = start + most
    if end < len(line):
        end = max(line.rfind(" ", start + most // 2, end), 0) or end
    return (f"{GAP} " if start else "") + line[start:end] + (f" {GAP}" if end < len(line) else "")


class Excerpt:
    def __init__(self, lines: list[str], budget: int) -> None:
        self.budget = budget
        self.spent = _FOOTER_COST + _GAP_COST
        self._lines = lines
        self._kept: dict[int, str] = {}
        self._crowded_out = 0

    def __contains__(self, index: int) -> bool:
        return index in self._kept

    def require(self, index: int, text: str) -> None:
        """Keep a line whatever the budget."""
        if not self._keep(index, text, CEILING):
            self._crowded_out += 1

    def offer(self, index: int, text: str | None = None) -> bool:
        """Keep a line if the budget allows."""
        return self._keep(index, shorten(self._lines[index], 240) if text is None else text, self.budget)

    def _keep(self, index: int, text: str, limit: int) -> bool:
        if index in self._kept:
            return True
        neighbours = (index - 1 in self._kept) + (index + 1 in self._kept)
        spent = self.spent + cost(text) + _GAP_COST * (1 - neighbours)
        if spent > limit:
            return False
        self._kept[index], self.spent = text, spent
        return True

    def render(self, what: str) -> str:
        out: list[str] = []
        following = 0
        for index in sorted(self._kept):
            if out and any(self._lines[following:index]):
                out.append(GAP)
            out.append(self._kept[index])
            following = index + 1
        lost = f"; {self._crowded_out} more that matter did not fit" if self._crowded_out else ""
        out.append(f"[condensed {what}: {len(self._kept)} of {len(self._lines)} lines{lost}]")
        return "\n".join(out)
