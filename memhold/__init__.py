"""The memory that a team's AI agents share."""

__version__ = "0.2.0"

# Imported on first use, since hooks import this package on every prompt. __init__.pyi gives them their types.
_EXPORTS = {
    "memhold.client.library.blocking": ("Client",),
    "memhold.client.library.awaiting": ("AsyncClient",),
    "memhold.client.http": ("Unreachable",),
    "memhold.errors": (
        *("Conflict", "Forbidden", "Invalid", "MemholdError", "NotFound", "QuotaExceeded", "RateLimited"),
        *("TooLarge", "Unauthenticated", "Unavailable"),
    ),
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'memhold' has no attribute {name!r}")
