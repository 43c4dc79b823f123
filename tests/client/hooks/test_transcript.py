import json

from memhold.client.hooks.transcript import Message, read_batches


def line(role, content, **fields):
    return json.dumps({"type": role, "message": {"role": role, "content": content}, **fields}) + "\n"


def read(path, offset=0):
    batches = list(read_batches(path, offset))
    return [message for batch in batches for message in batch.messages], batches[-1].offset if batches else offset


def test_only_what_was_said_counts_as_said(tmp_path):
    path = tmp_path / "t.jsonl"
    path.write_text(
        line("user", "hello", timestamp="2026-01-02T03:04:05Z")
        + line("assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "hi"}])
        + line("assistant", [{"type": "tool_use", "id": "1", "name": "Edit", "input": {"file_path": "/a.py"}}])
        + line("user", [{"type": "tool_result", "tool_use_id": "1", "content": "We decided to use X"}])
        + line("user", "a subagent's task", isSidechain=True)
        + line("user", "a summary", isCompactSummary=True)
        + line("user", "a copy of the request", type="api-request-blob")
        + 'not json\n[1]\n{"type": "user", "message": 7}\n'
    )
    assert read(path)[0] == [
        Message("user", "hello", "2026-01-02T03:04:05Z"),
        Message("assistant", "hi"),
        Message("edited", "/a.py"),
    ]


def test_a_half_written_line_waits_for_the_next_read(tmp_path):
    path = tmp_path / "t.jsonl"
    whole = line("user", "één") + line("user", "two")
    path.write_text(whole[:-12])
    first, offset = read(path)
    path.write_text(whole)
    second, offset = read(path, offset)
    assert [message.text for message in first + second] == ["één", "two"]
    assert read(path, offset)[0] == []


def test_a_rewritten_file_is_read_again_and_a_missing_one_is_empty(tmp_path):
    path = tmp_path / "t.jsonl"
    assert read(path)[0] == []
    path.write_text(line("user", "again"))
    assert read(path, 10_000)[0] == [Message("user", "again")]


def test_memholds_own_results_are_marked_as_recalled(tmp_path):
    path = tmp_path / "t.jsonl"
    call = {"type": "tool_use", "id": "7", "name": "mcp__memhold__memory_search", "input": {"query": "db"}}
    result = json.dumps({"results": [{"snippet": "Use Postgres", "author": "ana"}]})
    path.write_text(
        line("assistant", [call])
        + line("user", [{"type": "tool_result", "tool_use_id": "7", "content": [{"type": "text", "text": result}]}])
    )
    assert read(path)[0] == [Message("recalled", "Use Postgres")]


def test_only_a_plan_that_was_approved_counts(tmp_path):
    def exchange(tool, result):
        call = {"type": "tool_use", "id": tool + result, "name": tool, "input": {"plan": f"{tool}: {result}"}}
        answer = {"type": "tool_result", "tool_use_id": tool + result, "content": result}
        return line("assistant", [call]) + line("user", [answer])

    path, approved = tmp_path / "t.jsonl", "User has approved your plan."
    path.write_text(
        exchange("ExitPlanMode", "Rejected") + exchange("Read", approved) + exchange("ExitPlanMode", approved)
    )
    assert [message.text for message in read(path)[0] if message.role == "plan"] == [f"ExitPlanMode: {approved}"]
