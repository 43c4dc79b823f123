"""Lets a feature add tools or routes with a module of its own."""

import importlib
import pkgutil
from typing import Any


def gather(package: str, name: str) -> list[Any]:
    """The items of the list called `name` in each of the package's modules, in a fixed order."""
    found = sorted(module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__))
    return [item for module in found for item in getattr(importlib.import_module(f"{package}.{module}"), name, ())]
