"""The kinds of memory, how far each is trusted at first, and how fast it fades."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator

from memhold.schemas.base import lower_case

ContentType = Annotated[
    Literal["decision", "preference", "antipattern", "observation", "research", "project", "handoff", "note"],
    BeforeValidator(lower_case),
]


@dataclass(frozen=True, slots=True)
class Traits:
    confidence: float
    half_life_days: int | None


TRAITS = {
    "decision": Traits(0.85, None),
    "preference": Traits(0.80, None),
    "antipattern": Traits(0.80, None),
    "observation": Traits(0.70, 90),
    "research": Traits(0.70, 90),
    "project": Traits(0.65, 120),
    "handoff": Traits(0.60, 30),
    "note": Traits(0.50, 60),
}
