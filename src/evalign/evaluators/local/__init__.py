"""Evaluators that run on small models on this machine, with no key."""

from evalign.evaluators.local.forms import LocalForm, local_form

__all__ = ["LocalForm", "local_form"]
