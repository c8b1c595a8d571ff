"""Draws the ratios in the tables of docs/performance.md, as docs/performance.svg."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt

PAGE = Path(__file__).parents[1] / "docs/performance.md"
TICKS = [0.01, 0.1, 0.5, 1, 2, 5, 10, 100]


def ratios_in(lines: list[str]) -> Iterator[float]:
    """A table has them in its column "Ratio", or in all if its first is "Ratio at"."""
    heading: list[str] = []
    for line in lines:
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        heading = (heading or cells) if cells else []
        for name, cell in zip(heading[1:], cells[1:], strict=True):
            if cells is not heading and (name == "Ratio" or heading[0] == "Ratio at"):
                with suppress(ValueError):
                    yield float(cell.removeprefix("< "))


def main() -> None:
    sections = [text.splitlines() for text in PAGE.read_text().split("\n## ")[1:]]
    found = {lines[0]: ratios for lines in sections if (ratios := list(ratios_in(lines)))}
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sheaf"})
    figure, axes = plt.subplots(figsize=(9, 1 + 0.5 * len(found)), layout="constrained")
    for row, ratios in enumerate(found.values()):
        heights = [row + 0.6 * (k / len(ratios) - 0.5) for k in range(len(ratios))]
        for color, ahead in (("tab:blue", True), ("tab:red", False)):
            side = [k for k, ratio in enumerate(ratios) if (ratio >= 1) == ahead]
            axes.plot([ratios[k] for k in side], [heights[k] for k in side], ".", color=color, ms=4)
        axes.vlines(geometric_mean(ratios), row - 0.4, row + 0.4, color="black")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}" for tick in TICKS])
    axes.set_yticks(range(len(found)), found)
    axes.invert_yaxis()
    axes.set_xlabel("The fastest peer's time over Sheaf's: a dot for each cell, a bar for the mean")
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
