"""Deployments import `Model` from here: see `deploy/fetch_model.py`."""

from memhold.engine.models.model import Model

__all__ = ["Model"]
