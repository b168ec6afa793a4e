"""Users, what proves who they are, and their roles."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, Table, Text

from evalign.store.schema.base import AnyText, metadata, owned_by

users = Table(
    "users",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", AnyText, nullable=False, unique=True),
    Column("is_admin", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("password_hash", Text, nullable=False),
    sqlite_autoincrement=True,
)

members = Table(
    "members",
    metadata,
    owned_by("user_id", "users", primary_key=True),
    owned_by("project_id", "projects", primary_key=True),
    Column("role", Text, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("secret_hash", Text, primary_key=True),
    owned_by("user_id", "users"),
    Column("expires_at", Double, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("user_id", "users"),
    Column("name", AnyText, nullable=False),
    # With a project, the token can do nothing but send traces to it.
    Column("project_id", Integer, ForeignKey("projects.id", ondelete="CASCADE")),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double),
    Column("used_at", Double),
    Column("secret_hash", Text, nullable=False, unique=True),
    sqlite_autoincrement=True,
)

login_attempts = Table(
    "login_attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    # Hashed, because people type their password into the wrong field.
    Column("name_hash", Text, nullable=False),
    Column("client", AnyText, nullable=False),
    Column("made_at", Double, nullable=False),
)
