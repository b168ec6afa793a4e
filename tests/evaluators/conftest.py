import pytest

from evalign.evaluators.columns import bind_columns
from evalign.providers.models import Models


@pytest.fixture
async def models(server):
    async with Models(default="openai/judge", base_url=server.url) as opened:
        yield opened


@pytest.fixture
def compute(models):
    """Compute one evaluator or generated column on one row."""

    async def run(spec, row, **options):
        [column] = bind_columns([spec], list(row), models, **options)
        return await column.compute(row)

    return run
