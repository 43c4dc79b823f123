"""An entry of the audit log, in words."""

from typing import NamedTuple

from memhold.schemas.governance import AuditEntryView

_VERBS = {
    "memory.save": "saved",
    "memory.update": "edited",
    "memory.move": "moved",
    "memory.supersede": "superseded",
    "memory.forget": "forgot",
    "memory.restore": "brought back",
    "memory.archive": "archived",
    "memory.erase": "erased",
    "memory.sync": "synced",
    "memory.check": "checked",
    "memory.confirm": "confirmed",
    "sync.finish": "finished the sync",
    "memory.pin": "pinned",
    "memory.unpin": "unpinned",
    "memory.link": "linked",
    "memory.unlink": "unlinked",
    "memory.import": "imported",
    "memory.undo": "undid a change to",
    "memory.feedback": "gave feedback on",
    "memory.dismiss": "dismissed a flag on",
    "memory.report": "reported a conflict with",
    "memory.undismiss": "reopened a flag on",
    "proposal.submit": "made proposal",
    "proposal.approve": "approved proposal",
    "proposal.reject": "rejected proposal",
    "proposal.withdraw": "withdrew proposal",
    "proposal.reopen": "reopened proposal",
    "proposal.erase": "erased proposal",
    "board.remove": "took off the board",
    "search.rebuild": "rebuilt the index of",
    "acl.grant": "set a grant to",
    "acl.revoke": "removed a grant to",
    "agent.create": "made the agent",
    "agent.remove": "removed the agent",
    "key.create": "made the key",
    "key.revoke": "revoked",
    "group.create": "made the group",
    "group.delete": "deleted the group",
    "group.add": "added a member to",
    "group.remove": "removed a member from",
    "user.add": "added",
    "user.invite": "invited",
    "user.remove": "removed",
    "user.erase": "erased the private memories of",
    "user.role": "changed the role of",
    "user.password": "set the password of",
    "user.sign_in": "signed in as",
    "user.reset": "made a reset link for",
    "user.totp_on": "turned on two-step sign-in for",
    "user.totp_off": "turned off two-step sign-in for",
    "user.recovery_codes": "renewed the recovery codes of",
    "user.suspend": "suspended",
    "user.resume": "ended the suspension of",
    "webhook.add": "added the webhook",
    "webhook.change": "changed the webhook",
    "webhook.remove": "removed the webhook",
    "sso.change": "changed the company sign-in of",
    "sso.remove": "turned off the company sign-in of",
    "sso.test": "passed a test sign-in of",
    "sso.link": "linked a company account to",
    "sso.accept": "used an invitation or reset link for",
    "sso.unlink": "unlinked the company account of",
    "sso.merge": "merged an empty account into",
    "sso.refuse": "could not sign in",
    "scim.token": "made a provisioning token for",
    "scim.revoke": "revoked the provisioning token of",
    "scim.user_add": "provisioned",
    "scim.user_change": "updated",
    "scim.user_delete": "deprovisioned",
    "scim.group_add": "provisioned the group",
    "scim.group_change": "updated the group",
    "scim.group_delete": "deprovisioned the group",
    "trust.add": "added the CI trust",
    "trust.remove": "removed the CI trust",
    "oauth.assertion": "vouched for a use of",
    "oauth.approve": "connected the client",
    "oauth.revoke": "disconnected the client",
    "policy.change": "changed the policies of",
    "tenant.create": "made the team",
    "tenant.change": "changed the limits of",
    "export": "exported",
    "backup.save": "downloaded a backup of",
    "backup.rewind": "rewound the memories of",
    "backup.purge": "deleted the older copies of",
}
_BEYOND_UNDO = ("memory.feedback", "memory.dismiss", "memory.undismiss", "memory.report")
_SAID_ELSEWHERE = ("revision", "batch")


class Event(NamedTuple):
    verb: str
    target: str
    memory_id: str | None
    detail: str
    undoable: bool


def verb_for(action: str) -> str:
    """An action without a verb here goes by its name in the log."""
    return _VERBS.get(action, action)


def described(entry: AuditEntryView) -> Event:
    action, target = entry.action, entry.target
    numbered = target.isdecimal() and action.startswith(("memory.", "proposal."))
    readable = numbered and action.startswith("memory.") and action != "memory.erase"
    said = (*_SAID_ELSEWHERE, *(() if action.endswith((".update", ".undo", ".change")) else ("changed",)))
    facts = [_fact(name, value) for name, value in entry.detail.items() if value and name not in said]
    shown = f"#{target}" if numbered else target
    undoable = readable and action not in _BEYOND_UNDO
    return Event(verb_for(action), shown, target if readable else None, " · ".join(facts), undoable)


def _fact(name: str, value: object) -> str:
    words = name.replace("_", " ")
    if isinstance(value, list):
        return f"{words} {', '.join(map(str, value))}".replace("_", " ")
    if name in ("to", "by"):
        return f"{words} #{value}"
    return words if value is True else f"{words} {value}"
