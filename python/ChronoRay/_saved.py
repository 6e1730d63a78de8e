"""The folder of a search that can be restored."""

import itertools
from pathlib import Path

import chronofleet as cf

from ._messages import notice

NAME = "chronoray_restorable_experiment"
STORAGE = "chronoray_restorable_storage"


def _holds_study(folder: Path) -> bool:
    return (folder / "study.sqlite").is_file()


def require(folder: Path) -> None:
    if not _holds_study(folder):
        raise ValueError(
            f"there is no saved search in {folder}. Begin one with FLAG_start_restore_session=True."
        )


def set_aside(folder: Path) -> None:
    """Makes room for a new search, without losing the trials of an earlier one."""
    if not _holds_study(folder):
        return
    if cf.load(folder).summary["stop_reason"] == "running":
        raise ValueError(f"the search in {folder} is running. Stop it, or choose another name.")
    names = (folder.with_name(f"{folder.name}.{count}") for count in itertools.count(1))
    kept = folder.rename(next(name for name in names if not name.exists()))
    notice(f"starting afresh. The earlier search is now in {kept}.")
