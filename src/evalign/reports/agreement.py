"""The report on how well a judge agrees with people."""

from collections.abc import Iterator

from evalign.analysis.agreement import AgreementReport
from evalign.core.text import counted, shorten
from evalign.reports.page import Cell, Page, Plotted, Section
from evalign.reports.wording import INTERVAL_NOTE
from evalign.stats import Agreement, Interval, ReviewerAgreement
from evalign.stats.words import number, percent, with_interval


def agreement_page(report: AgreementReport, *, listed: int) -> Page:
    """Lay the report out, with up to `listed` of the disagreements."""
    found = report.agreement
    sections = [
        Section("", ("Measure", "Value", "Meaning"), list(_measures(found)), _scope(report))
    ]
    if report.corrected:
        sections.append(Section("Corrected pass rate", lines=[report.corrected.sentence]))
    sections += _tables(report)
    if report.reviewers:
        sections.append(_reviewers(report.reviewers))
    if report.breakdown:
        sections.append(_breakdown(report))
    if report.disagreements:
        sections.append(_disagreements(report, listed))
    title = f"{report.judge} against {', '.join(report.humans)}"
    return Page(title, found.sentence, sections, [INTERVAL_NOTE])


def _rate(value: float | None, interval: Interval | None) -> Plotted:
    return Plotted(with_interval(value, interval, percent), value, interval, (0, 1))


def _coefficient(value: float | None, interval: Interval | None) -> Plotted:
    return Plotted(with_interval(value, interval), value, interval, (-1, 1))


def _measures(found: Agreement) -> Iterator[list[Cell]]:
    yield [
        "Spearman",
        _coefficient(found.spearman, found.spearman_interval),
        "Both put the rows in the same order: 1 always, 0 no link, -1 reversed",
    ]
    if found.confusion:
        yield [
            "Kappa",
            _coefficient(found.kappa, found.kappa_interval),
            "Same verdict beyond luck: 1 always, 0 no better than chance",
        ]
        yield [
            "Same verdict",
            _rate(found.accuracy, found.accuracy_interval),
            "Of all rows compared",
        ]
        yield [
            "True-positive rate",
            _rate(found.true_positive_rate, found.true_positive_interval),
            "Of the rows that people pass, the judge passes",
        ]
        yield [
            "True-negative rate",
            _rate(found.true_negative_rate, found.true_negative_interval),
            "Of the rows that people fail, the judge fails",
        ]
    if found.ratings:
        yield [
            "Weighted kappa",
            _coefficient(found.ratings.kappa, found.ratings.kappa_interval),
            "Close ratings beyond luck: 1 identical, 0 no better than chance",
        ]


def _scope(report: AgreementReport) -> list[str]:
    found = report.agreement
    scope = f"Compared {found.n:,} of {counted(found.total, 'row')}."
    if found.unlabelled:
        scope += f" Without a human label: {found.unlabelled:,}."
    if found.unscored:
        scope += f" Labelled but not scored by the judge: {found.unscored:,}."
    return [scope, *report.notes]


def _tables(report: AgreementReport) -> Iterator[Section]:
    found = report.agreement
    if cells := found.confusion:
        judge_rule = report.judge_pass or "by the fitted threshold"
        yield Section(
            "Confusion table",
            ("", "Judge passes", "Judge fails"),
            [
                ["People pass", f"{cells.true_positives:,}", f"{cells.false_negatives:,}"],
                ["People fail", f"{cells.false_positives:,}", f"{cells.true_negatives:,}"],
            ],
            [f"A pass for the judge: {judge_rule}. For people: {report.human_pass}."],
        )
    if ratings := found.ratings:
        yield Section(
            f"Ratings ({percent(ratings.exact)} identical)",
            ("", *(f"Judge {level}" for level in ratings.levels)),
            [
                [f"People {level}", *(f"{count:,}" for count in counts)]
                for level, counts in zip(ratings.levels, ratings.counts, strict=True)
            ],
        )
    if best := found.best_threshold:
        line = (
            f'Passing scores "{best.rule}" fits the labels best. On rows held out of the fitting '
            f"it is right {percent(best.balanced_accuracy)} of the time, with good and bad rows "
            "weighing the same."
        )
        if not found.held_out and None not in (found.true_positive_rate, found.true_negative_rate):
            present = ((found.true_positive_rate or 0) + (found.true_negative_rate or 0)) / 2
            line += f" The present threshold gets {percent(present)}."
        yield Section("Best threshold", lines=[line])


def _reviewers(reviewers: ReviewerAgreement) -> Section:
    return Section(
        "Between reviewers",
        ("Reviewers", "Rows", "Same label", "Kappa", "Spearman"),
        [
            [
                f"{pair.first} and {pair.second}",
                f"{pair.n:,}",
                _rate(pair.exact, pair.exact_interval),
                _coefficient(pair.kappa, pair.kappa_interval),
                _coefficient(pair.spearman, pair.spearman_interval),
            ]
            for pair in reviewers.pairs
        ],
        [reviewers.sentence],
    )


def _breakdown(report: AgreementReport) -> Section:
    headings = [report.by or "", "Rows", "Spearman"]
    if report.agreement.confusion:
        headings += ["Kappa", "True-positive rate", "True-negative rate"]
    if report.corrected:
        headings.append("Corrected pass rate")
    rows = []
    for label, part in report.breakdown.items():
        corrected = report.corrected_breakdown.get(label)
        row = [
            shorten(label, 40),
            f"{part.n:,}",
            with_interval(part.spearman, part.spearman_interval),
            with_interval(part.kappa, part.kappa_interval),
            with_interval(part.true_positive_rate, part.true_positive_interval, percent),
            with_interval(part.true_negative_rate, part.true_negative_interval, percent),
            with_interval(corrected.estimate, corrected.interval, percent) if corrected else "n/a",
        ]
        rows.append(row[: len(headings)])
    return Section(f"By {report.by}", headings, rows)


def _disagreements(report: AgreementReport, listed: int) -> Section:
    shown = report.disagreements[:listed]
    keyed = any(entry["key"] for entry in shown)
    quoted = all("output" in entry for entry in shown)
    return Section(
        f"Disagreements, starkest first ({len(shown):,} of {len(report.disagreements):,})",
        ("Row", *(["Key"] * keyed), "Judge", "People", *(["Output"] * quoted)),
        [
            [
                f"{entry['row']:,}",
                *([shorten(entry["key"] or "")] * keyed),
                *(_value(entry[side]) for side in ("judge", "human")),
                *([shorten(entry["output"], 100)] if quoted else []),
            ]
            for entry in shown
        ],
    )


def _value(value: float) -> str:
    return number(value) if value % 1 else f"{value:.0f}"
