"""Which encoding a file is in."""

import chardet

# How much of a file's start is examined. A later byte that does not fit the encoding fails only its own record.
EXAMINED_BYTES = 16 << 20
# What people's files are in. With rarer code pages to choose from, a short Western text is often taken for one of them.
_CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "gb18030", "cp949", "cp950"),
)


def encoding_of(data: bytes) -> str:
    """A codec's name. ASCII counts as UTF-8, and so does what is not text at all."""
    found = chardet.detect(data, max_bytes=EXAMINED_BYTES, include_encodings=_CANDIDATES, compat_names=False)
    return "utf-8" if found["encoding"] in ("ascii", None) else str(found["encoding"])
