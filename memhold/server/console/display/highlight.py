"""Marks the words of a text that a search matched, as the search itself reads words."""

from collections.abc import Collection, Iterator

from markupsafe import Markup

from memhold.engine import analyzer


def highlighted(text: str, terms: Collection[str]) -> Markup:
    wanted = set(terms) - analyzer.STOP_WORDS or set(terms)
    spans: list[tuple[int, int]] = []
    for start, end in sorted(_matches(text, wanted)) if wanted else ():
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts += [text[done:start], Markup("<mark>{}</mark>").format(text[start:end])]
        done = end
    return Markup().join([*parts, text[done:]])


def _matches(text: str, wanted: set[str]) -> Iterator[tuple[int, int]]:
    for word in analyzer.words(text):
        shared = wanted.intersection(analyzer.word_terms(word[0]))
        if shared and not analyzer.is_unspaced(word[0]):
            yield word.span()
        elif shared:  # a run of an unspaced script may be a whole paragraph
            for at in range(word.start(), word.end()):
                yield from ((at, at + len(term)) for term in shared if text.startswith(term, at))
