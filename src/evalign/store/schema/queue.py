"""What workers share about a run while they have it. Its chunks are Procrastinate's jobs."""

from sqlalchemy import BigInteger, Column, Double, Table, Text

from evalign.store.schema.base import AnyText, Json, metadata, owned_by

# Whoever changes a run's jobs or shares locks its row here first.
queued_runs = Table(
    "queued_runs",
    metadata,
    owned_by("run_id", "runs", primary_key=True),
    # The first cause for stopping, kept until the last worker has let go.
    Column("stop_kind", Text),
    Column("message", AnyText),
)

# One worker's part in one run. Amounts are totals, so writing them twice does no harm.
queue_shares = Table(
    "queue_shares",
    metadata,
    Column("id", Text, primary_key=True),
    owned_by("run_id", "runs"),
    Column("worker_id", BigInteger),
    # Dollars of the cost cap. What a dead worker held is never given out again.
    Column("held", Double, nullable=False),
    Column("spent", Double, nullable=False),
    # By endpoint in use: the calls it may have in flight, and until when the server said to wait.
    Column("endpoints", Json, nullable=False),
    Column("usage", Json),
    Column("notes", Json),
)
