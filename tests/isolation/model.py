"""The access rules of docs/access.md, written again as plainly as possible, with none of the server's code."""

import re
from dataclasses import dataclass, replace

LEVELS = ["none", "read", "propose", "write", "admin"]
NONE, READ, PROPOSE, WRITE, ADMIN = range(5)


def glob(pattern, name):
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name) is not None


@dataclass
class Accounts:
    """One tenant's, as the operator's listings give them."""

    roles: dict
    agents: dict
    groups: dict
    grants: set
    keys: dict
    policy: dict
    bots: set
    narrow: set

    @classmethod
    def read(cls, team, former_bots=frozenset()):
        listed = team.api("GET", "/agents")["agents"]
        agents = {agent["name"]: agent["user"] for agent in listed}
        return cls(
            roles={user["name"]: user["role"] for user in team.api("GET", "/users")["users"]},
            agents=agents,
            groups={group["name"]: group["members"] for group in team.api("GET", "/groups")["groups"]},
            grants={(g["subject"], g["namespace"], g["level"]) for g in team.api("GET", "/grants")["grants"]},
            keys={key["id"]: key | {"last_used_at": None} for key in team.api("GET", "/keys")["keys"]},
            policy=team.api("GET", "/policy"),
            bots={name for name in {*former_bots, *agents} if agents.get(name) is None},
            narrow={agent["name"] for agent in listed if agent["narrow"]},
        )

    def private_to(self, namespace):
        """The owning user's name, "" if that user is gone, or None if the namespace is not private."""
        top, holder, *_ = [*namespace.split("/"), ""]
        if top == "users" and holder:
            return holder if holder in self.roles else ""
        if top == "agents" and holder and holder not in self.bots:
            return self.agents.get(holder) or ""
        return None

    def level(self, key_id, namespace):
        key = self.keys.get(key_id)
        if "@" in namespace:  # an end user's, which no grant opens
            return NONE
        if key is None or (key["namespaces"] and not any(glob(p, namespace) for p in key["namespaces"])):
            return NONE
        agent, user, owner = key["agent"], key["user"], self.private_to(namespace)
        at_root = namespace.count("/") == 1
        if key["manage"] and ((owner is None and self.roles[user] == "admin") or (owner == user and at_root)):
            level = ADMIN
        else:
            own = [(f"user:{user}", f"users/{user}", "admin"), (f"agent:{agent}", f"agents/{agent}", "admin")]
            level = self._granted(own, agent, user, namespace)
            if user:
                own = [(f"user:{user}", namespace, "admin")] if owner == user and at_root else []
                level = min(level, self._granted(own, None, user, namespace))
        return min(level, READ) if key["read_only"] else level

    def end_user_level(self, key_id):
        """In the namespace of the end user to whom the key is confined. It has nothing anywhere else."""
        key = self.keys.get(key_id)
        level = replace(self, keys={key_id: key | {"manage": False}}).level(key_id, f"agents/{key['agent']}")
        return READ if level == PROPOSE else level

    def _granted(self, own, agent, user, namespace):
        level = self._first(own, agent, user, namespace, by_pattern=bool(agent))
        if not user and self.private_to(namespace) is not None:
            return min(level, self._first(own, agent, user, namespace, by_pattern=False))
        return level

    def _first(self, own, agent, user, namespace, by_pattern):
        me = {f"user:{user}", f"agent:{agent}"}
        tiers = [
            lambda subject: subject == f"agent:{agent}",
            lambda subject: by_pattern and subject.startswith("agent:") and glob(subject, f"agent:{agent}"),
            lambda subject: subject == f"user:{user}",
            lambda subject: subject.startswith("group:") and me & set(self.groups[subject[6:]]),
            lambda subject: subject == "*" and self.roles.get(user) != "guest",
        ]
        private = self.private_to(namespace) is not None

        def most(subject):
            return READ if agent in self.narrow and subject in ("*", "agent:*") else ADMIN

        for is_me in tiers:
            found = [
                (-len(pattern.replace("*", "")), min(LEVELS.index(level), most(subject)))
                for subject, pattern, level in [*self.grants, *own]
                if is_me(subject) and (pattern == namespace if private else glob(pattern, namespace))
            ]
            if found:
                return min(found)[1]
        return NONE
