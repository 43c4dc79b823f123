import time

import pytest

from memhold.client.hooks.spool import Spool
from memhold.client.private_files import locked
from memhold.errors import Forbidden, Invalid, QuotaExceeded, RateLimited, Unauthenticated, Unavailable


def deliver(spool, refuse=lambda save: None):
    sent = []

    def send(save):
        if error := refuse(save):
            raise error
        sent.append(save)

    spool.deliver(send, time.monotonic() + 60)
    return sent


def test_saves_go_in_order_and_only_the_latest_of_one_key(tmp_path):
    spool = Spool(tmp_path)
    for save in ({"content": "v1", "key": "k"}, {"content": "a"}, {"content": "b"}, {"content": "v2", "key": "k"}):
        spool.add(save)
    assert [save["content"] for save in deliver(spool)] == ["a", "b", "v2"]
    assert deliver(spool) == []


@pytest.mark.parametrize("error", [Unavailable, RateLimited, Unauthenticated, QuotaExceeded, Forbidden])
def test_a_failure_that_may_pass_keeps_the_save(tmp_path, error):
    spool = Spool(tmp_path)
    spool.add({"content": "a", "namespace": "projects/x"})
    with pytest.raises(error):
        deliver(spool, lambda save: error("later"))
    assert deliver(spool) == [{"content": "a", "namespace": "projects/x"}]


def test_a_save_that_may_not_be_shared_is_kept_private(tmp_path):
    spool = Spool(tmp_path)
    spool.add({"content": "a", "namespace": "projects/x"})
    assert deliver(spool, lambda save: "namespace" in save and Forbidden("no")) == [{"content": "a"}]


def test_refused_and_damaged_saves_are_set_aside_without_holding_up_the_rest(tmp_path):
    spool = Spool(tmp_path)
    for content in ("damaged", "refused", "newer", "fine"):
        spool.add({"content": content})
    damaged, _, newer, _ = spool.waiting()
    damaged.write_text('{"vers')
    newer.write_text('{"version": 2}')
    assert deliver(spool, lambda save: save["content"] == "refused" and Invalid("bad")) == [{"content": "fine"}]
    assert spool.waiting() == [newer]
    assert spool.refused()[1].with_suffix(".txt").read_text() == "bad\n"


def test_one_process_delivers_at_a_time(tmp_path):
    spool = Spool(tmp_path)
    spool.add({"content": "a"})
    with locked(spool.folder / "sending.lock", 0), pytest.raises(Unavailable):
        spool.deliver(lambda save: None, time.monotonic())
    assert len(spool.waiting()) == 1
