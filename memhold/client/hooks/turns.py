"""Finds the messages that a conversation has gained since the last hook, from its transcript and the payload."""

from collections.abc import Iterator
from pathlib import Path

from memhold.client.hooks.conversation import Conversation, digest
from memhold.client.hooks.payload import Payload
from memhold.client.hooks.prose import clean
from memhold.client.hooks.transcript import Message, read_batches

_MAX_AHEAD = 50


def new_messages(conversation: Conversation, payload: Payload) -> Iterator[list[Message]]:
    """Each batch moves the conversation's position, so save the conversation after dealing with one.

    A transcript can lag behind the payload, and only Claude Code's format is read. So whatever part of the turn the
    transcript lacked comes last, from the payload, and is passed over if the transcript shows it later.
    """
    transcript, reply = payload.transcript, payload.reply
    read: set[str] = set()
    has_prompt = inherited = False
    for batch in read_batches(Path(transcript).expanduser(), conversation.offsets.get(transcript, 0)):
        fresh = []
        for message in batch.messages:
            if message.role in ("user", "assistant"):
                fingerprint = _fingerprint(message)
                if fingerprint in conversation.ahead:
                    conversation.ahead.remove(fingerprint)
                    continue
                if inherited := bool(message.at and message.at < conversation.since):
                    continue
                read.add(fingerprint)
                has_prompt = has_prompt or message.role == "user"
            elif inherited and message.role != "recalled":
                continue
            fresh.append(message)
        conversation.offsets[transcript] = batch.offset
        yield fresh
    turn = [Message("user", text) for text in conversation.prompts or [payload.prompt]]
    if clean(reply) != conversation.last_reply:
        turn.append(Message("assistant", reply))
    # The transcript can word a prompt differently, as it does a slash command. If it has the reply, it is not behind.
    if has_prompt and _fingerprint(Message("assistant", reply)) in read:
        turn = []
    missing = [message for message in turn if message.text and _fingerprint(message) not in read]
    conversation.ahead = [*conversation.ahead, *map(_fingerprint, missing)][-_MAX_AHEAD:]
    conversation.prompts = []
    yield missing


def _fingerprint(message: Message) -> str:
    return digest(f"{message.role} {clean(message.text)}")
