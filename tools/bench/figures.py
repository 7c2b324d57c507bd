"""What a row finds, and the Markdown table of it."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """One of Sconce's, beside what it is held against. Both come from one run."""

    what: str
    ours: float
    unit: str
    against: str = ""
    theirs: float | None = None
    most: float | None = None  # times theirs
    least: float | None = None
    answers: str = ""  # how those of the two sides compare
    agrees: bool = True
    charted: bool = False

    @property
    def ratio(self) -> float | None:
        return self.ours / self.theirs if self.theirs else None

    @property
    def misses(self) -> bool:
        if self.theirs is None:
            return False
        above = self.most is not None and self.ours > self.most * self.theirs
        return above or (self.least is not None and self.ours < self.least * self.theirs)


@dataclass(frozen=True)
class TableLine:
    network: str
    figure: Figure
    judged: bool  # a GPU's target is not, on the CPU

    @property
    def fails(self) -> bool:
        return not self.figure.agrees or (self.judged and self.figure.misses)


def amount(value: float, unit: str) -> str:
    """To three digits, or to the whole number."""
    return f"{value:,.0f} {unit}" if abs(value) >= 99.95 or value == int(value) else f"{value:#.3g} {unit}"


def _cells(line: TableLine) -> list[str]:
    figure = line.figure
    bounds = [
        f"{words} {bound:.3g} x" for words, bound in (("at most", figure.most), ("at least", figure.least)) if bound
    ]
    verdict = "not judged here" if not line.judged else "MISSED" if figure.misses else "met"
    return [
        line.network,
        figure.what,
        amount(figure.ours, figure.unit),
        figure.against,
        "" if figure.theirs is None else amount(figure.theirs, figure.unit),
        "" if figure.ratio is None else f"{figure.ratio:.2f} x",
        f"{bounds[0]}: {verdict}" if bounds else "",
        figure.answers + ("" if figure.agrees else ": DIFFERENT"),
    ]


def table(lines: Iterable[TableLine]) -> str:
    heading = "| Network | What | Sconce | Against | Its figure | Ratio | Target | Answers |"
    rows = [f"| {' | '.join(_cells(line))} |" for line in lines]
    return "\n".join([heading, "|---|---|--:|---|--:|--:|---|---|", *rows])
