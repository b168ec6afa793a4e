"""Forgetting within one project."""

from typing import Annotated

from pydantic import Field

from evalign.api.forgetting import Receipt, forget_in
from evalign.core.inputs import Input
from evalign.store.forgetting.finding import Scope
from evalign.studio.services.workspace import Workspace

_Text = Annotated[str, Field(max_length=10_000)]


class Forgetting(Input):
    """Give exactly one of `text`, `where` and `older_than`."""

    text: _Text | None = None
    where: dict[_Text, _Text | int] | _Text | None = None
    """A column or attribute with its exact value: `{"user.id": "7"}` or `user.id=7`."""
    older_than: Annotated[str, Field(max_length=20)] | None = None
    """Such as `30d` or `12h`."""
    dry_run: bool = False


def forget(workspace: Workspace, project_id: int, wanted: Forgetting, *, shared: bool) -> Receipt:
    """`shared` includes what belongs to no project, which only an instance admin may see."""
    where = wanted.where
    if isinstance(where, str):
        where = dict([where.partition("=")[::2]])
    scope = Scope(project_id, includes_shared=shared)
    return forget_in(
        workspace.store, scope, wanted.text, where, wanted.older_than, dry_run=wanted.dry_run
    )
