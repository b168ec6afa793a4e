"""Datasets: the rows that were imported or appended. Evaluations share them and never edit them."""

from sqlalchemy import Boolean, Column, Double, Integer, Table, UniqueConstraint

from evalign.store.schema.base import AnyText, Json, metadata, owned_by

# A dataset is known by its project and name. A file that was changed gives another row here under
# the same name; one that only grew extends the row that it has.
datasets = Table(
    "datasets",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("project_id", "projects"),
    Column("name", AnyText, nullable=False),
    Column("column_names", Json, nullable=False),
    Column("row_count", Integer, nullable=False),
    # It goes up whenever something is removed, which an import under way must notice.
    Column("revision", Integer, nullable=False),
    sqlite_autoincrement=True,
)

# Cells are clustered by column, so sorting or searching one column reads no other.
entries = Table(
    "entries",
    metadata,
    owned_by("dataset_id", "datasets", primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("row", Integer, primary_key=True, autoincrement=False),
    Column("is_json", Boolean, nullable=False),
    Column("text", AnyText, nullable=False),
    sqlite_with_rowid=False,
)

# Imported rows get their keys when keys are first needed, so that importing costs no more.
row_keys = Table(
    "row_keys",
    metadata,
    owned_by("dataset_id", "datasets", primary_key=True),
    Column("row", Integer, primary_key=True, autoincrement=False),
    Column("key", AnyText, nullable=False),
    # Null for an imported row.
    Column("appended_at", Double),
    UniqueConstraint("dataset_id", "key"),
    sqlite_with_rowid=False,
)
