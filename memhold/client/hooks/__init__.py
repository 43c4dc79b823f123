"""What an editor runs around each turn of a conversation.

A hook starts on every prompt, so this package keeps to light parts of the standard library: no click, pydantic or
dataclasses. `python -m benchmarks.hooks` measures the result.
"""
