"""The comparisons with a peer, as an SVG: a panel for each, and in it a pair of bars for each network."""

from collections.abc import Iterable
from html import escape

from figures import Figure, TableLine, amount

WIDTH, MARGIN, BARS_AT, LONGEST = 760, 24, 140, 416
BAR, PAIR, HEADING = 14, 42, 50
OURS, THEIRS, INK, FAINT = "#c2570c", "#a3adb8", "#1f2328", "#59636e"


def _text(x: float, y: float, words: str, colour: str = INK, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}"{more}>{escape(words)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{height}" rx="2" fill="{colour}"/>'


def _panel(top: int, what: str, lines: list[TableLine]) -> list[str]:
    """The peer's bars are all one length, so that the ratios compare from one network to the next."""
    figures = [line.figure for line in lines]
    better = "shorter" if figures[0].unit == "ms" else "longer"
    peers = " or ".join(dict.fromkeys(figure.against for figure in figures))
    ours = "Sconce, from a .pt2" if ".pt2" in what else "Sconce"
    second = MARGIN + 40 + 7 * len(ours)
    parts = [
        _text(MARGIN, top + 14, what, more=' font-size="15" font-weight="600"'),
        _text(WIDTH - MARGIN, top + 14, f"{better} is better", FAINT, ' text-anchor="end"'),
        _box(MARGIN, top + 25, 10, 10, OURS),
        _text(MARGIN + 16, top + 35, ours, FAINT),
        _box(second, top + 25, 10, 10, THEIRS),
        _text(second + 16, top + 35, peers, FAINT),
    ]
    scale = LONGEST / max(1, *(figure.ratio or 0 for figure in figures))
    for index, line in enumerate(lines):
        y, figure, ratio = top + HEADING + index * PAIR, line.figure, line.figure.ratio or 0
        parts.append(_text(MARGIN, y + BAR + 5, line.network))
        for offset, value, length, colour in ((0, figure.ours, ratio, OURS), (BAR + 2, figure.theirs or 0, 1, THEIRS)):
            parts.append(_box(BARS_AT, y + offset, length * scale, BAR, colour))
            parts.append(_text(BARS_AT + length * scale + 8, y + offset + 12, amount(value, figure.unit), FAINT))
        parts.append(
            _text(WIDTH - MARGIN, y + BAR + 5, f"{ratio:.2f} \u00d7", more=' text-anchor="end" font-weight="600"')
        )
    return parts


def _panel_of(figure: Figure) -> tuple[str, str]:
    """A rate's peer may differ by network."""
    return figure.what, figure.against if figure.unit == "ms" else ""


def chart(lines: Iterable[TableLine], caption: str) -> str:
    panels: dict[tuple[str, str], list[TableLine]] = {}
    for line in lines:
        if line.figure.charted:
            panels.setdefault(_panel_of(line.figure), []).append(line)
    parts, top = [], MARGIN
    for (what, _), members in panels.items():
        parts += _panel(top, what, members)
        top += HEADING + PAIR * len(members) + 12
    parts.append(_text(MARGIN, top + 8, caption, FAINT, ' font-size="12"'))
    size = f'width="{WIDTH}" height="{top + 8 + MARGIN}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top + 8 + MARGIN}" {size} role="img" '
            'font-family="Segoe UI, Helvetica, Arial, sans-serif" font-size="13">',
            "<title>Sconce beside its peers</title>",
            f'<rect {size} fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )
