"""What `eval` returns."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalign.analysis.stored_tests import TestRun
from evalign.analysis.testing import VersionComparison, VersionSummary
from evalign.cases.results import CaseResult
from evalign.core.errors import InputError, did_you_mean
from evalign.reports.page import Page
from evalign.reports.terminal import print_lines, print_page
from evalign.reports.testing import frames, wording
from evalign.reports.testing.frames import as_document
from evalign.reports.testing.layout import Layout
from evalign.reports.testing.page import run_page, summary_page
from evalign.reports.testing.terminal import Formatter, case_lines
from evalign.runs.testing.records import CaseRecord

if TYPE_CHECKING:
    import pandas as pd

_CASES_SHOWN = 10


class EvalResult:
    """The results of every version on every case, and each version's comparison with the base."""

    def __init__(
        self, run: TestRun, layout: Layout, *, verbose: bool, formatter: Formatter
    ) -> None:
        self._run, self._layout, self._verbose, self._formatter = run, layout, verbose, formatter

    @property
    def runs(self) -> dict[str, VersionSummary]:
        """Each version's counts, rates and mean distances, with their intervals."""
        return self._run.summary.versions

    @property
    def comparisons(self) -> dict[tuple[str, str], VersionComparison]:
        """The verdict for each `(base, other)`, and the paired tests behind it."""
        return {(pair.base, pair.other): pair for pair in self._run.summary.comparisons}

    @property
    def exit_code(self) -> int:
        """As for `evalign test`: 0 fine, 1 a case failed or a version is worse, 3 an error."""
        return self._run.summary.exit_code

    @property
    def stopped(self) -> str | None:
        """Why the run ended early, if it did. Its versions are then not compared."""
        stopped = self._run.summary.stopped
        return stopped["message"] if stopped else None

    @property
    def out_dir(self) -> Path:
        return self._layout.root

    @cached_property
    def run_summaries(self) -> "pd.DataFrame":
        return frames.run_summaries(self._run, self._layout).to_pandas()

    @cached_property
    def run_details(self) -> "pd.DataFrame":
        return frames.run_details(self._run).to_pandas()

    @cached_property
    def comp_summaries(self) -> "pd.DataFrame":
        return frames.comp_summaries(self._run).to_pandas()

    @cached_property
    def comp_details(self) -> "pd.DataFrame":
        return frames.comp_details(self._run).to_pandas()

    @cached_property
    def statistics(self) -> "pd.DataFrame":
        """A row for each version: its rates and means, their intervals, and its verdict."""
        return frames.statistics(self._run.summary).to_pandas()

    def results(self, agent: str, datapoint: str) -> list[CaseResult]:
        """One version's result on one case for each repeat, with its misses and problems."""
        if agent not in self.runs:
            raise InputError(f"No version is named '{agent}'.{did_you_mean(agent, self.runs)}")
        return [attempt.result for attempt in self._case(datapoint).versions[agent].each]

    def show(self, most_cases: int | None = _CASES_SHOWN) -> None:
        """Print the statistics, the verdicts and the cases that most need attention."""
        print_page(self._page(most_cases=most_cases, formatter=self._formatter))

    def pprint(
        self,
        datapoint: str | None = None,
        formatter: Formatter | None = None,
        *,
        verbose: bool = True,
    ) -> None:
        """Print the report with every failed or changed case, or one case in full.

        `formatter` turns an expected or actual value into the text to print. With `verbose=False`,
        the report holds statistics and no cases.
        """
        formatter = formatter or self._formatter
        if datapoint is None:
            print_page(self._page(verbose=verbose, formatter=formatter))
        elif self._verbose:
            case = self._case(datapoint)
            print_lines(case_lines(self._run, self._layout, case, formatter, whole=True))
        else:
            raise InputError("This result shows no cases. Run it again without verbose=False.")

    def to_dict(self) -> dict[str, Any]:
        return as_document(self._run, self._layout, verbose=self._verbose)

    def to_junit(self) -> str:
        from evalign.reports.junit import page_junit

        return page_junit(self._page())

    def to_markdown(self) -> str:
        from evalign.reports.markdown import page_markdown

        return page_markdown(self._page())

    def to_html(self) -> str:
        from evalign.reports.html import page_html

        return page_html(self._page())

    def __repr__(self) -> str:
        summary = self._run.summary
        parts = [wording.title(summary), *map(wording.headline, summary.comparisons)]
        return f"<EvalResult: {'; '.join(parts)}>"

    def _repr_html_(self) -> str:
        from evalign.reports.html import page_html

        return page_html(self._page(in_notebook=True), whole=False)

    def _page(self, *, verbose: bool = True, **options: Any) -> Page:
        if self._verbose and verbose:
            return run_page(self._run, self._layout, **options)
        return summary_page(self._run.summary)

    def _case(self, datapoint: str) -> CaseRecord:
        cases = {case.datapoint: case for case in self._run.cases}
        if datapoint not in cases:
            raise InputError(f"No case is named '{datapoint}'.{did_you_mean(datapoint, cases)}")
        return cases[datapoint]
