"""What a memory is called."""

from memhold.text.quoting import shorten

TITLE_LENGTH = 80


def shown_title(title: str, content: str) -> str:
    """A memory saved without a title goes by its first line."""
    if title.strip():
        return title
    first_line = content.lstrip()[: 4 * TITLE_LENGTH].partition("\n")[0]
    return shorten(" ".join(first_line.split()), TITLE_LENGTH)
