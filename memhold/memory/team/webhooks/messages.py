"""Builds a delivery's message. That happens at each attempt, so what was erased or made private since is not sent."""

from memhold.auth.context import Context
from memhold.clock import DAY, iso
from memhold.memory.team.webhooks import news
from memhold.memory.team.webhooks.news import ChosenNamespaces
from memhold.schemas.webhooks import KINDS, Item, ItemGroup, Kind, Message, MessageData
from memhold.storage.accounts.webhooks import Delivery, Webhook
from memhold.storage.records import Memory, Tenant
from memhold.storage.vault import memories, new_decisions, proposals
from memhold.text.quoting import printable, shorten
from memhold.text.titles import shown_title

DIGEST_ITEMS = 10
_TEXT_LENGTH = 120
_PAGES = {
    "proposal": "/inbox",
    "conflict": "/inbox/conflicts",
    "stale": "/inbox/stale",
    "decision": "/memories?content_type=decision",
}


def build(context: Context, tenant: Tenant, webhook: Webhook, delivery: Delivery) -> Message | None:
    """None if nothing that it was to tell of is left."""
    with news.reading(context, tenant.id, webhook.namespaces) as chosen:
        describer = _Describer(chosen, context.public_url)
        if delivery.event == "test":
            groups = []
        elif delivery.event == "digest":
            found = {kind: _for_digest(chosen, kind, delivery.created_at - 7 * DAY) for kind in KINDS}
            groups = [describer.group(kind, items[:DIGEST_ITEMS], len(items)) for kind, items in found.items()]
        else:
            groups = [describer.group(delivery.event, delivery.items, delivery.total)]
            if not groups[0].total:
                return None
    data = MessageData(team=tenant.name, groups=groups)
    return Message(type=delivery.event, timestamp=iso(delivery.created_at), data=data)


def _for_digest(chosen: ChosenNamespaces, kind: Kind, since: float) -> list[list[int]]:
    if kind != "decision":
        return chosen.open_items(kind)
    return [[found] for found in new_decisions.since(chosen.tx, chosen.names, "updated_at", since, chosen.now)]


class _Describer:
    def __init__(self, chosen: ChosenNamespaces, public_url: str) -> None:
        self._chosen, self._url = chosen, public_url

    def group(self, kind: Kind, named: list[list[int]], total: int) -> ItemGroup:
        items = [item for ids in named if (item := self._item(kind, ids))]
        return ItemGroup(kind=kind, total=total - len(named) + len(items), url=self._url + _PAGES[kind], items=items)

    def _item(self, kind: Kind, ids: list[int]) -> Item | None:
        if kind == "proposal":
            return self._proposal(ids[0])
        found = [memory for memory_id in ids if (memory := self._memory(memory_id))]
        if len(found) < len(ids) or (kind == "stale" and not found[0].stale):
            return None
        item = self._described(found[0])
        if kind == "conflict":
            item.other = self._described(found[1])
        elif kind == "stale":
            item.reason = _short(found[0].stale or "")
        return item

    def _memory(self, memory_id: int) -> Memory | None:
        memory = memories.previews(self._chosen.tx, [memory_id]).get(memory_id)
        return memory if memory and memory.namespace in self._chosen.names and memory.state != "forgotten" else None

    def _described(self, memory: Memory) -> Item:
        return Item(
            id=memory.id,
            title=_short(shown_title(memory.title, memory.content)),
            namespace=memory.namespace,
            author=memory.author.name,
            url=f"{self._url}/memories/{memory.id}",
        )

    def _proposal(self, proposal_id: int) -> Item | None:
        proposal = proposals.get(self._chosen.tx, proposal_id)
        if proposal is None or proposal.namespace not in self._chosen.names:
            return None
        if proposal.target_id is None or proposal.action == "offer":  # whose target is the private original
            title = shown_title(proposal.fields.get("title") or "", proposal.fields.get("content") or "")
        elif target := self._memory(proposal.target_id):
            title = shown_title(target.title, target.content)
        else:  # it has been forgotten, or moved out of the chosen namespaces
            return None
        return Item(
            id=proposal.id,
            title=_short(title),
            namespace=proposal.namespace,
            author=proposal.author.name,
            url=self._url + _PAGES["proposal"],
            action=proposal.action,
        )


def _short(text: str) -> str:
    return shorten(printable(" ".join(text.split())), _TEXT_LENGTH)
