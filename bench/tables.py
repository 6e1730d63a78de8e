from collections.abc import Sequence
from statistics import median


def spread(values: Sequence[float], digits: int = 3) -> str:
    """The median, and the range in brackets."""
    return f"{median(values):.{digits}g} ({min(values):.{digits}g} to {max(values):.{digits}g})"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
