from typing import Literal, NamedTuple


class Check(NamedTuple):
    name: str
    status: Literal["pass", "warn", "fail"]
    detail: str
    fix: str = ""
