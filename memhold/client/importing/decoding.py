"""Which encoding a file is in."""

import codecs
import re
from dataclasses import dataclass

from memhold.client.importing.entries import Unreadable
from memhold.client.importing.sources import Source

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODE_PAGES = ["cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "gbk", "cp949", "cp950", "cp874"]
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# What other code pages look like when read as Western European: a run of accented letters, a symbol or a capital
# inside a word, or a byte that Windows-1252 leaves undefined.
_NOT_WESTERN = re.compile(
    r"[À-ÖØ-öø-ÿ]{4}|[^\x00-\x7f]{6}|[a-z][¹³¿¾¥£¯ƒ‚„†‡ˆ‰˜¡¢¤¦¨ª¬¸¼][a-z]|[a-z][ŠŒŽŸÀ-ÖØ-Þ]|\ufffd"
)


@dataclass(frozen=True)
class Encoding:
    name: str
    guessed: bool = False


def is_binary(start: bytes) -> bool:
    return not _by_start(start) and len(_CONTROLS.findall(start.rstrip(b"\0") or start)) > max(1, len(start) // 50)


def encoding_of(source: Source, asked: str | None) -> Encoding:
    if name := _by_start(source.start(4096)) or asked:
        return Encoding(name)
    sample = _first_invalid_chunk(source)
    if sample is None:
        return Encoding("utf-8")
    as_utf8 = sample.decode(errors="replace")
    broken = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - broken > 2 * broken:
        return Encoding("utf-8")  # Damaged in places: only the records with the bad bytes will fail.
    return Encoding(_code_page(b"\n".join(line for line in sample.splitlines() if not line.isascii())), guessed=True)


def _by_start(start: bytes) -> str | None:
    for mark, name in _MARKS:
        if start.startswith(mark):
            return name
    # UTF-16 without a mark: the zero half of each ASCII character is always on the same side.
    even, odd = start[0::2].count(0), start[1::2].count(0)
    for name, zeros, others in (("utf-16-le", odd, even), ("utf-16-be", even, odd)):
        if zeros > max(1, len(start) // 16) and others <= zeros // 8:
            return None if _CONTROLS.search(start.decode(name, "ignore").encode()) else name
    return None


def _first_invalid_chunk(source: Source) -> bytes | None:
    decoder = codecs.getincrementaldecoder("utf-8")()
    chunk = b""
    with source.open() as stream:
        try:
            while following := stream.read(1 << 20):
                decoder.decode(chunk := following)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            return chunk
    return None


def _code_page(sample: bytes) -> str:
    western = sample.decode("cp1252", "replace")
    odd = _NOT_WESTERN.findall(western)
    if len(odd) * 50 < sum(byte > 127 for byte in sample):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_CODE_PAGES).best()
    if best is None or (best.coherence < 0.2 and best.multi_byte_usage < 0.2):
        raise Unreadable(
            "is not UTF-8, and its code page cannot be told from its text. "
            "Name it, as in --encoding cp1251, or save the file as UTF-8"
        )
    return best.encoding
