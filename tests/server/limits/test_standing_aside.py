"""Embedding one tenant's backlog pauses for other tenants' requests, and for nothing else."""

import asyncio
import math
import time
from threading import Event

import pytest

from memhold.pacing import give_way
from memhold.server.limits.capacity import Capacity
from memhold.server.limits.scheduler import Scheduler
from memhold.server.limits.traffic import Traffic


def test_it_pauses_for_another_tenant_and_never_for_good():
    capacity = Capacity(priority_seconds=math.inf)
    traffic = Traffic(capacity)
    calls = Scheduler(traffic, capacity)
    calls.stand_aside("loud", math.inf)  # would not return if it paused
    with traffic.arrival():
        traffic.identify("loud")
        calls.stand_aside("loud", math.inf)
        began = time.monotonic()
        calls.stand_aside("other", 0.01)
        assert time.monotonic() - began >= 0.01


@pytest.fixture
def asked(monkeypatch):
    tenants = []
    monkeypatch.setattr(Scheduler, "stand_aside", lambda self, tenant_id, worked: tenants.append(tenant_id))
    return tenants


def test_only_a_backlog_stands_aside(asked, own_server):
    team = own_server.team()
    agent = team.agent("bot")
    agent.save("the van is green")
    agent.settle()
    assert asked == []
    agent.save(" ".join(f"Delivery {n} reached the depot on time and was signed for." for n in range(300)))
    agent.settle()
    assert set(asked) == {team.id}


def test_one_long_call_is_enough_to_make_its_tenant_wait_for_a_lighter_one():
    capacity = Capacity(priority_seconds=math.inf)
    traffic = Traffic(capacity)
    scheduler, worked, asked, resumed = Scheduler(traffic, capacity), Event(), Event(), Event()

    def long_call():
        until = time.thread_time() + 0.5
        while time.thread_time() < until:
            give_way()
        worked.set()
        asked.wait()
        give_way()
        resumed.set()

    async def both():
        running = asyncio.create_task(scheduler.run("loud", long_call))
        await asyncio.to_thread(worked.wait)
        with traffic.arrival():
            traffic.identify("quiet")
            await scheduler.run("quiet", asked.set)
            paused = not await asyncio.to_thread(resumed.wait, 0.05)
        await running
        return paused

    assert asyncio.run(both())
    scheduler.close()
