import threading
from concurrent.futures import ThreadPoolExecutor

from argon2 import PasswordHasher

from memhold.auth import passwords


def test_a_hash_is_argon2id_and_salted():
    first, second = passwords.hashed("seven green kettles"), passwords.hashed("seven green kettles")
    assert first.startswith("$argon2id$v=19$m=19456,t=2,p=1$") and first != second
    assert passwords.matches(first, "seven green kettles")
    assert not passwords.matches(first, "seven green kettle") and not passwords.matches(None, "")


def test_a_burst_hashes_on_two_threads(monkeypatch):
    threads, real = [], PasswordHasher.hash
    monkeypatch.setattr(PasswordHasher, "hash", lambda *given: threads.append(threading.get_ident()) or real(*given))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(passwords.matches, [None] * 8, "abcdefgh"))
    assert len(threads) == 8 and len(set(threads)) <= 2
