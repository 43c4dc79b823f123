"""Telling a team's chat or programs of proposals, conflicts, stale notes and decisions. See docs/webhooks.md."""
