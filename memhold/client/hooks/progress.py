"""Follows a conversation's work, turn by turn: how much is unsaved, and what its handoff should say."""

import re

from memhold.client.hooks.conversation import Conversation, new_turn
from memhold.client.hooks.echoes import Echoes, content_words
from memhold.client.hooks.prose import sentences, without_code
from memhold.text.quoting import shorten

_MAX_REQUESTS = 4
_MAX_FILES = 15
# Distinct words of substance that a turn without a tool call needs, in prompt and reply together.
_SUBSTANTIAL_WORDS = 6
# A shorter reply, such as "Committed.", adds to the account before it.
_FULL_REPLY_CHARS = 200
# More side questions than this in a row are an inquiry, which is work too.
_MAX_ASIDES = 2
_POLITE_ORDER = re.compile(r"\b(?:can|could|would|will|shall) (?:you|we)\b|\b(?:please|let'?s)\b", re.IGNORECASE)
_QUESTION = re.compile(r"(?:by the way|btw|what|what's|why|how|where|which|who)\b|.*\?$", re.IGNORECASE)


def note_prompt(conversation: Conversation, text: str) -> None:
    """Starts a turn. `text` is empty for a prompt that holds only the editor's markup."""
    conversation.earlier_replies = replies(conversation)
    conversation.asides = conversation.asides + 1 if conversation.turn["question"] else 0
    said = sentences(text)
    asks_only = bool(said) and all(map(_QUESTION.match, said)) and not _POLITE_ORDER.search(text)
    conversation.turn = new_turn() | {"question": asks_only, "words": sorted(set(content_words(" ".join(said[:4]))))}
    recalled = Echoes(conversation.recalled)
    request = shorten(" ".join(sentence for sentence in said[:4] if not recalled.repeats(sentence)), 240)
    is_aside = asks_only and conversation.has_task
    if len(content_words(request)) >= 3 and request not in conversation.requests and not is_aside:
        conversation.requests.append(request)
        del conversation.requests[1 : 1 - _MAX_REQUESTS]
        conversation.has_task = conversation.has_task or not asks_only


def note_reply(conversation: Conversation, text: str) -> None:
    turn = conversation.turn
    if not turn["asked"]:  # the answer to memhold's own request says nothing of the work
        turn["reply"] = text
    if len({*turn["words"], *content_words(text[:1000])}) >= _SUBSTANTIAL_WORDS:
        _count_turn(conversation)


def note_tool_call(conversation: Conversation) -> None:
    turn = conversation.turn
    if not turn["asked"]:
        turn["reply"], turn["used_tools"] = "", True  # words before a call only announce it
        _count_turn(conversation)


def note_edit(conversation: Conversation, path: str) -> None:
    note_tool_call(conversation)
    conversation.turn["question"], conversation.turn["edited"], conversation.committed = False, True, False
    conversation.has_task = True
    conversation.unsaved_edits += 1
    conversation.files = [*(other for other in conversation.files if other != path), path][-_MAX_FILES:]


def replies(conversation: Conversation) -> list[str]:
    """The last full account of the work, and any short word since. An answer to a side question is neither."""
    turn, earlier = conversation.turn, conversation.earlier_replies
    is_aside = turn["question"] and conversation.has_task
    is_short = len(without_code(turn["reply"])) < _FULL_REPLY_CHARS
    is_courtesy = is_short and len(turn["words"]) < 2 and not turn["used_tools"]
    if not turn["reply"]:
        return [] if turn["edited"] else earlier  # edits that were interrupted have outdated the last account
    if (earlier and is_aside and conversation.asides < _MAX_ASIDES) or (
        is_courtesy and (earlier or not conversation.requests)
    ):
        return earlier
    return [*earlier[:1], turn["reply"]] if is_short or is_aside else [turn["reply"]]


def _count_turn(conversation: Conversation) -> None:
    if not conversation.turn["counted"]:
        conversation.turn["counted"] = True
        conversation.unsaved_turns += 1
