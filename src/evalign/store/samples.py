"""Queries on the sample numbers of prompt columns."""

from sqlalchemy import Connection, func, select

from evalign.store.schema import samples


def find_sample(connection: Connection, request: str, origin: str) -> int | None:
    query = select(samples.c.number).filter_by(request=request, origin=origin)
    number: int | None = connection.scalar(query)
    return number


def count_samples(connection: Connection, request: str) -> int:
    query = select(func.count()).select_from(samples).filter_by(request=request)
    return connection.execute(query).scalar_one()


def assign_sample(connection: Connection, request: str, origin: str) -> int:
    """Return the number that this origin has for the request, giving it the next if it has none."""
    if connection.dialect.name == "postgresql":  # two workers must not take the same number
        connection.execute(select(func.pg_advisory_xact_lock(int(request[:15], 16))))
    number = find_sample(connection, request, origin)
    if number is None:
        number = count_samples(connection, request)
        connection.execute(samples.insert().values(request=request, origin=origin, number=number))
    return number
