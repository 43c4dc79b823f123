"""Use cases that manage tenants, people, agents, keys and grants."""
