"""The text that a search of traces looks through. The first search fills it in."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "live_traces", sa.Column("revision", sa.Integer, nullable=False, server_default="0")
    )
    op.create_table(
        "live_trace_texts",
        sa.Column("project_id", sa.Integer, primary_key=True),
        sa.Column("trace_id", sa.Text, primary_key=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id", "trace_id"],
            ["live_traces.project_id", "live_traces.trace_id"],
            ondelete="CASCADE",
        ),
    )
