"""A person, service, file or ticket, under all of its names."""

from dataclasses import dataclass

from memhold.storage.records import Memory


@dataclass(frozen=True, slots=True)
class Entity:
    """`cards` are the memories that declare its kind and aliases."""

    name: str
    kind: str | None = None
    aliases: tuple[str, ...] = ()
    cards: tuple[Memory, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)
