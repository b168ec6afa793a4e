"""How often a judge gets plain RAG rows right: python -m benchmarks.planted --model NAME.

The rows are made up, and their right scores are model-labelled. Revise a prompt on the part
`tuning` only, and report on the part `held_out`.
"""

import argparse
import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path

import evalign
from benchmarks.harness import Figure, UnavailableError
from benchmarks.judges import add_model_options, show

ROWS = Path(__file__).with_name("planted_rag.jsonl")
METRICS = ("context_precision", "context_recall", "faithfulness")


def measure(
    part: str, only: list[str] | None, temperature: float | None, **options: object
) -> Iterator[Figure]:
    lines = ROWS.read_text(encoding="utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if row["part"] == part]
    metrics = only or METRICS
    evaluators = [{"use": name, "settings": {"temperature": temperature}} for name in metrics]
    result = evalign.score_sync(rows, evaluators, name=f"planted {part}", **options)
    if result.stopped:
        raise UnavailableError(result.stopped)
    for metric in metrics:
        right = sum(
            row[metric] is not None
            and math.isclose(row[metric], row[f"right_{metric}"], abs_tol=1e-5)
            for row in result.rows()
        )
        note = f"of {len(rows)}; {result.evaluators[metric].errors} errors"
        yield Figure(f"{metric}, {part}: right", right, "rows", note=note)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.planted", description=__doc__)
    add_model_options(parser)
    parser.add_argument("--part", choices=("tuning", "held_out"), default="held_out")
    parser.add_argument("--only", action="append", choices=METRICS, help="may be repeated")
    parser.add_argument("--temperature", type=float)
    try:
        show(measure(**vars(parser.parse_args())))
    except (UnavailableError, evalign.EvalignError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
