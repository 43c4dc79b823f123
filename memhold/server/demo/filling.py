"""Makes the invented team. Its history goes through the ordinary use cases, with the clock turned back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import Any

import yaml

from memhold.auth import principals
from memhold.auth.manage import agents, grants, groups, keys, tenants, users
from memhold.auth.manage.transaction import changing
from memhold.auth.people import links as invitations
from memhold.auth.principals import Operator, Principal
from memhold.clock import DAY, to_datetime
from memhold.memory.core.services import Services
from memhold.memory.editing import forget, links, save, update
from memhold.memory.reading import entities, get
from memhold.memory.team import board
from memhold.schemas.accounts import Invitation, Membership, Named, NewAgent, NewUser, TenantChange, TenantName
from memhold.schemas.board import BoardRequest
from memhold.schemas.editing import ForgetRequest, LinkRequest, PinRequest, SaveRequest, UpdateRequest
from memhold.schemas.entities import EntityCard
from memhold.schemas.grants import NewGrant
from memhold.schemas.keys import NewKey
from memhold.schemas.reading import GetRequest
from memhold.storage.accounts import credentials
from memhold.storage.records import Credential, new_id

FOUNDED_DAYS_AGO = 100
ROUTINE_DAYS = 30
_LAST_ROUTINE_DAYS_AGO = 0.3
_QUOTA = {"max_memories": 1000, "max_agents": 20}

Entry = dict[str, Any]


class InventedTeam:
    def __init__(self, services: Services) -> None:
        self._story: Entry = yaml.safe_load(files(__package__).joinpath("paper_boats.yaml").read_text("utf-8"))
        self._today = self._now = services.clock()
        self._services = replace(services, clock=lambda: self._now)
        self._agents: dict[str, Principal] = {}
        self._ids: dict[str, int] = {}
        self.name: str = self._story["team"]
        self.people: dict[str, str] = self._story["people"]

    def fill(self, password: str) -> None:
        self._turn_back(FOUNDED_DAYS_AGO)
        self._found(password)
        for days_ago, event in sorted(self._events(), key=lambda timed: -timed[0]):
            self._turn_back(days_ago)
            event()
        self._turn_back(0.02)
        for name in self._story["invited"]:
            invitations.invite(self._services, Operator(), Invitation(tenant=self.name, name=name))
        for entry in self._story["board"]:
            request = BoardRequest.parse({name: value for name, value in entry.items() if name != "by"})
            board.use(self._services, self._acting(entry), request)

    def _turn_back(self, days: float) -> None:
        self._now = round(self._today - days * DAY, 3)

    def _found(self, password: str) -> None:
        services, operator, team = self._services, Operator(), self.name
        tenants.create(services, operator, TenantName(name=team))
        tenants.change(services, operator, TenantChange.parse({"name": team, **_QUOTA}))
        for name, role in self.people.items():
            person = {"tenant": team, "name": name, "role": role, "password": password}
            users.add(services, operator, NewUser.parse(person))
        for name, agent in self._story["agents"].items():
            agents.create(services, operator, NewAgent(tenant=team, name=name, user=agent.get("user")))
        for name, members in self._story["groups"].items():
            groups.create(services, operator, Named(tenant=team, name=name))
            for member in members:
                groups.add_member(services, operator, Membership(tenant=team, name=name, member=member))
        for subject, namespace, level in self._story["grants"]:
            grant = NewGrant(tenant=team, subject=subject, namespace=namespace, level=level)
            grants.grant(services, operator, grant)
        for name, agent in self._story["agents"].items():
            self._connect(name, agent)

    def _connect(self, name: str, entry: Entry) -> None:
        """No token is kept, and a client's credential never had one: nothing can act as these agents."""
        made = None
        if "key" in entry:
            request = NewKey(tenant=self.name, agent=name, label=entry["key"])
            made = keys.create(self._services, Operator(), request).id
        with changing(self._services, Operator(), self.name) as scope:
            agent = scope.agent_named(name)
            if made is None:
                made = new_id("g")
                grant = Credential(
                    made, agent.tenant_id, agent.id, "oauth", entry["client"], False, False, None, scope.now
                )
                credentials.insert(scope.tx, grant)
            self._agents[name] = principals.for_agent(scope.tx, scope.tenant, agent, credentials.get(scope.tx, made))

    def _events(self) -> list[tuple[float, Callable[[], None]]]:
        story = self._story
        saves = [*story["memories"], *story["proposals"], *self._routine_saves()]
        return [
            *((entry["ago"], partial(self._save, entry)) for entry in saves),
            *((entry["ago"], partial(self._change, entry)) for entry in story["changes"]),
            *((23, partial(self._describe, card)) for card in story["entities"]),
        ]

    def _routine_saves(self) -> list[Entry]:
        return [
            routine
            | {
                "ago": ago + _LAST_ROUTINE_DAYS_AGO,
                "key": routine["title"],
                "text": routine["text"].format(number=260 - ago),
            }
            for routine in self._story["routines"]
            for ago in range(ROUTINE_DAYS)
            if to_datetime(self._today - (ago + _LAST_ROUTINE_DAYS_AGO) * DAY).weekday() in routine["weekdays"]
        ]

    def _acting(self, entry: Entry) -> Principal:
        agent = self._agents[entry["by"]]
        if agent.credential:
            with self._services.store.accounts.write(lazy=True) as tx:
                credentials.note_use(tx, agent.credential.id, self._now)
        return agent

    def _save(self, entry: Entry) -> None:
        agent = self._acting(entry)
        names = {"text": "content", "in": "namespace", "type": "content_type", "expires": "expires_at"}
        fields = {names.get(name, name): entry[name] for name in (*names, "title", "tags", "key") if name in entry}
        fields["supersedes"] = self._ids.get(entry.get("replaces", ""))
        number = save.save(self._services, agent, SaveRequest.parse(fields)).id
        if entry.get("pin"):
            update.pin(self._services, agent, PinRequest(id=number))
        if name := entry.get("as"):
            self._ids[name] = number
            self._link(agent, name)

    def _link(self, agent: Principal, newest: str) -> None:
        for source, relation, target in self._story["links"]:
            if newest in (source, target) and source in self._ids and target in self._ids:
                request = LinkRequest(source_id=self._ids[source], target_id=self._ids[target], relation=relation)
                links.link(self._services, agent, request)

    def _change(self, entry: Entry) -> None:
        agent, number = self._acting(entry), self._ids[entry["memory"]]
        if entry.get("forget"):
            forget.forget(self._services, agent, ForgetRequest(id=number))
        else:
            content = get.look(self._services, agent, GetRequest(id=number)).content.replace(*entry["swap"])
            update.update(self._services, agent, UpdateRequest(id=number, content=content))

    def _describe(self, card: Entry) -> None:
        author = next(iter(self._agents.values()))
        entities.define(self._services, author, EntityCard.parse(card | {"namespace": "shared"}))
