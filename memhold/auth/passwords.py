"""Argon2id hashing, in bounded memory."""

import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argon2 import PasswordHasher

HASHING_THREADS = 2
# OWASP's parameters for Argon2id.
MEMORY_KIB, PASSES = 19 * 1024, 2


@cache
def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    return PasswordHasher(time_cost=PASSES, memory_cost=MEMORY_KIB, parallelism=1)


# Threads of their own, and not a semaphore: the allocator keeps a hash's memory with each thread that ever ran one.
_threads = ThreadPoolExecutor(HASHING_THREADS, "argon2")


def _normal(password: str) -> bytes:
    """Keyboards differ in how they spell an accented letter."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def hashed(password: str) -> str:
    return _threads.submit(_hasher().hash, _normal(password)).result()


def matches(stored: str | None, password: str) -> bool:
    """Takes as long when nothing is stored, so that the time tells nobody which names exist."""
    from argon2.exceptions import VerificationError

    if stored is None:
        hashed(password)
        return False
    try:
        return _threads.submit(_hasher().verify, stored, _normal(password)).result()
    except VerificationError:
        return False
