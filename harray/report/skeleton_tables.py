"""The tables of a skeleton sweep."""

from collections import defaultdict
from collections.abc import Sequence

from harray.methods import DETECTOR
from harray.report.table import Glossary, Table, note_lines, percent
from harray.results.base import RunRecord
from harray.results.skeleton import (
    Cell,
    DetectionCounts,
    Seeds,
    SkeletonEvaluation,
    SkeletonSweep,
    TestedCell,
)

SYNTHETIC = "The clips are synthetic: these figures say nothing about real actions."
_PROTOCOLS = {
    "xsub": "Cross-subject: tested on people who are not in the training clips.",
    "xview": "Cross-view: tested on a camera that is not in the training clips.",
    "xsubview": "Tested on other people, seen by another camera.",
    "xsub120": "Cross-subject on NTU120: tested on people who are not in the training clips.",
    "xset120": "Cross-setup on NTU120: tested on other placings of the cameras.",
    "split": "Tested on the clips that the labels mark as test.",
    "groups": "Tested on whole groups, such as people, that were kept out of training.",
    "random": "Tested on clips drawn at random, so one person may be on both sides.",
}


def _k(cell: Cell) -> str:
    return str(cell.k) if isinstance(cell.k, int) else ",".join(map(str, cell.k))


def _published(cell: Cell) -> float | None:
    return cell.paper_accuracy if isinstance(cell, TestedCell) else None


def measure(record: RunRecord) -> str:
    return "F1" if record.method == DETECTOR else "Accuracy"


def with_spread(accuracy: float | None, seeds: Seeds | None) -> str:
    return f"{percent(seeds.mean)} ±{percent(seeds.spread)}" if seeds else percent(accuracy)


def _accuracy(cell: Cell) -> str:
    return with_spread(cell.accuracy, cell.seeds if isinstance(cell, TestedCell) else None)


def detections(counts: DetectionCounts) -> str:
    found = f"{counts.found:,} of {counts.spans:,} actions found"
    return f"{found}, with {counts.wrong:,} wrong detections"


def finding(cells: Sequence[TestedCell]) -> str:
    def outcome(cell: TestedCell) -> str:
        if cell.detection:
            return f"{detections(cell.detection)} ({cell.protocol})"
        right = round((cell.accuracy or 0) * cell.test_clips)
        return f"{right:,} of {cell.test_clips:,} clips got the right label ({cell.protocol})"

    return f"{'; '.join(map(outcome, cells)) or 'No clip was kept for a test'}."


def grid_table(title: str, cells: Sequence[Cell]) -> Table:
    """K down, and protocol and L across, as in the paper's Table 1."""
    several_c = len({cell.c for cell in cells}) > 1
    placed = {}
    for cell in cells:
        line = f"{_k(cell)}, C={cell.c:g}" if several_c else _k(cell)
        placed[line, f"{cell.protocol} L={cell.levels}"] = cell
    lines, columns = (list(dict.fromkeys(names)) for names in zip(*placed, strict=True))
    grid = [[placed.get((line, column)) for column in columns] for line in lines]

    def shown(cell: Cell | None) -> str:
        if cell is None:  # several grids, or a search, leave gaps
            return "-"
        paper = _published(cell)
        return _accuracy(cell) + (f" ({percent(paper)})" if paper else "")

    compared = any(map(_published, cells))
    return Table(
        title,
        ["K", *columns],
        [[line, *map(shown, row)] for line, row in zip(lines, grid, strict=True)],
        "In brackets: the paper's figure, on the whole of NTU60." if compared else "",
        [[None, *(cell.accuracy if cell else None for cell in row)] for row in grid],
        _best_cells(grid),
    )


def _best_cells(grid: Sequence[Sequence[Cell | None]]) -> set[tuple[int, int]]:
    """Of each protocol that has several, with all that tie."""
    protocols: dict[str, dict[tuple[int, int], float]] = defaultdict(dict)
    for row, line in enumerate(grid):
        for column, cell in enumerate(line, start=1):
            if cell and cell.accuracy is not None:
                protocols[cell.protocol][row, column] = cell.accuracy
    return {
        place
        for cells in protocols.values()
        for place, accuracy in cells.items()
        if len(cells) > 1 and accuracy == max(cells.values())
    }


def glossary(cells: Sequence[Cell], has_best: bool) -> Glossary:
    meanings = {
        "K": "The number of key poses learnt for each class. More see finer differences.",
        "L": "The levels of the temporal pyramid. Each further level cuts a clip into more parts.",
        "C": "How closely the classifier may fit the training clips.",
    }
    meanings |= {c.protocol: _PROTOCOLS[c.protocol] for c in cells if c.protocol in _PROTOCOLS}
    if has_best:
        meanings["\u2605"] = "The best cell of its protocol. Higher is better."
    return Glossary(meanings)


def sweep_tables(sweep: SkeletonSweep) -> list[Table]:
    if not sweep.validation:
        return [grid_table("Table 1: accuracy in %", sweep.results)]
    chosen = [
        [cell.protocol, _k(cell), str(cell.levels), f"{cell.c:g}", _accuracy(cell)]
        for cell in sweep.results
    ]
    return [
        grid_table(
            f"{measure(sweep)} in % on {sweep.held_out} held out of training", sweep.validation
        ),
        Table("The chosen settings, scored once", ["protocol", "K", "L", "C", "test %"], chosen),
    ]


def notes(record: SkeletonSweep | SkeletonEvaluation) -> list[str]:
    return ([SYNTHETIC] if record.synthetic else []) + note_lines(record.notes)
