"""What agents have said of memories: one verdict for each agent. The column `voice` holds the agent's id."""

from collections.abc import Sequence

from memhold.storage.interface import Tx, placeholders
from memhold.storage.vault.memories import LIVE

# For a row `f` of feedback on a row `m` of memories. A complaint lapses once the text that it was about is changed.
COMPLAINT = (
    "f.verdict <> 'helpful' AND (f.revision = m.revision OR coalesce((SELECT r.content FROM revisions r "
    "WHERE r.id = m.id AND r.revision >= f.revision AND octet_length(r.content) > 0 ORDER BY r.revision LIMIT 1), "
    "m.content) = m.content)"
)


def put(tx: Tx, memory_id: int, agent_id: str, verdict: str, revision: int) -> None:
    tx.upsert("feedback", {"memory_id": memory_id, "voice": agent_id}, {"verdict": verdict, "revision": revision})


def exists(tx: Tx, memory_id: int, agent_id: str) -> bool:
    return tx.row("SELECT 1 FROM feedback WHERE memory_id = ? AND voice = ?", memory_id, agent_id) is not None


def withdraw(tx: Tx, memory_id: int, agent_id: str) -> None:
    tx.execute("DELETE FROM feedback WHERE memory_id = ? AND voice = ?", memory_id, agent_id)


def tally(tx: Tx, memory_id: int) -> dict[str, int]:
    """How many agents hold each verdict."""
    sql = (
        "SELECT f.verdict, count(*) FROM feedback f JOIN memories m ON m.id = f.memory_id "
        f"WHERE m.id = ? AND (f.verdict = 'helpful' OR {COMPLAINT}) GROUP BY f.verdict"
    )
    return dict(tx.rows(sql, memory_id))


def disputed(tx: Tx, namespaces: Sequence[str], now: float) -> list[int]:
    """The live memories called wrong or outdated, most complaints first."""
    return tx.column(
        "SELECT m.id FROM feedback f CROSS JOIN memories m WHERE m.id = f.memory_id "
        f"AND namespace || '' IN ({placeholders(namespaces)}) AND {LIVE} AND {COMPLAINT} "
        "GROUP BY m.id ORDER BY count(*) DESC, m.id DESC",
        *namespaces,
        now,
    )
