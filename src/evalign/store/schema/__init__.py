"""Every table, one module per area. Times are seconds since the epoch."""

import pkgutil
from importlib import import_module

from sqlalchemy import MetaData

from evalign.store.schema.base import metadata


def whole_schema() -> MetaData:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return metadata
