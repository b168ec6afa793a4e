"""A label that is older than the user of its name was given by someone else."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    labels = sa.table("labels", sa.column("reviewer", sa.Text), sa.column("labelled_at"))
    users = sa.table("users", sa.column("name"), sa.column("created_at"))
    is_inherited = sa.exists().where(
        users.c.name == labels.c.reviewer, users.c.created_at > labels.c.labelled_at
    )
    op.execute(labels.update().where(is_inherited).values(reviewer=labels.c.reviewer + " (former)"))
