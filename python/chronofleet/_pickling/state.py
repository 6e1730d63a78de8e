"""What a script has changed in the user's modules: whatever differs from a fresh import of them."""

import os
import pickle
import subprocess
import sys
from collections import defaultdict
from enum import Enum
from typing import Any

from .. import _native
from .._native import InputError
from .._shared.environment import is_secret_name
from .._shared.plain import survives
from .anatomy import ATOMS, importable
from .capture import Capture, Context
from .places import Place, in_words
from .reach import Words
from .sources import own_modules, reached_from
from .survey import Outline, Survey

_LONGEST_SHOWN = 1000


def _baseline(modules: list[str]) -> Outline:
    if not modules:
        return {}
    command = [sys.executable, _native.helper_file("worker.py"), "baseline"]
    done = subprocess.run(command, input=pickle.dumps((sys.path, modules)), capture_output=True)
    if done.returncode != 0:
        raise InputError(
            f"model: it needs {', '.join(modules)}, which a new process cannot import:\n"
            + done.stderr[-2000:].decode(errors="replace")
        )
    outline: Outline = pickle.loads(done.stdout)
    return outline


def _is_within(place: Place, others: set[Place]) -> bool:
    return any(place[:length] in others for length in range(2, len(place) + 1))


def _differences(survey: Survey, fresh: Outline) -> tuple[set[Place], list[Place]]:
    """The places to assign, and those to delete."""
    now = survey.outline()
    changed, deleted = set(), []
    for place, mark in now.items():
        old = fresh.get(place)
        if old is None or old.digest != mark.digest:
            changed.add(place)
            continue
        deleted += [(*place, step) for step in old.steps if (*place, step) not in now]
        kept = [step for step in old.steps if (*place, step) in now]
        if isinstance(survey.items[place], dict) and mark.steps[: len(kept)] != kept:
            changed.add(place)  # Assigning its keys would not give their order.
    # Whatever holds an object that is replaced would still hold the old one.
    while stale := {
        place
        for place, mark in now.items()
        if place not in changed and any(_is_within(other, changed) for other in mark.mentions)
    }:
        changed |= stale
    return (
        {place for place in changed if not _is_within(place[:-1], changed)},
        [place for place in deleted if not _is_within(place, changed)],
    )


def _may_be_changed_in_part(item: Any) -> bool:
    return not (isinstance(item, (*ATOMS, tuple, os.PathLike, Enum)) or callable(item))


def _importable(names: Any) -> list[str]:
    return [name for name in own_modules() if name in names and importable(name)]


class State:
    """Of the modules that `named` reach. `roots` has the objects whose code will run."""

    def __init__(self, named: set[str], roots: Any, generation: int) -> None:
        self.words = Words(roots)
        self._generation = generation
        self.replaced: dict[Place, str] = {}
        own = own_modules()
        if self.words.imports_by_name:
            named = named | {
                name for name in own if {name, name.rpartition(".")[2]} & self.words.all
            }
        self.modules = _importable(reached_from(named))
        while True:
            self._survey = Survey(self.modules)
            self.data, self.fingerprints, more = self._pack()
            # A value that was set may come from another module, with changes of its own.
            wider = _importable(reached_from(named := named | more))
            if wider == self.modules:
                break
            self.modules = wider

    def context(self) -> Context:
        """For a pickle that is loaded after this state."""
        return Context(self._survey.namespaces, self._survey.homes, set(), self._generation)

    def withheld(self) -> dict[str, str]:
        """A changed variable, by module, of those that the model might import unforeseen."""
        everything = _importable(own_modules()) if self.words.imports_by_name else self.modules
        if everything == self.modules:
            return {}
        changed, deleted = _differences(Survey(everything), _baseline(everything))
        places = [place for place in (*changed, *deleted) if place[0] not in self.modules]
        return {place[0]: in_words(place[:2]) for place in places}

    def _pack(self) -> tuple[bytes, dict[str, str], set[str]]:
        survey = self._survey
        fresh = _baseline(self.modules)
        changed, deleted = _differences(survey, fresh)
        if not changed and not deleted:
            return b"", {}, set()
        homes = {key: home for key, home in survey.homes.items() if not _is_within(home, changed)}
        context = Context(survey.namespaces, homes, survey.homes.keys() - homes, self._generation)
        values = {
            place: item
            for place, item in survey.items.items()
            if place in changed and self._is_sent(place, context)
        }
        # A time, a temporary folder or an unseeded draw differs at each import.
        again = _baseline(self.modules) if values.keys() & fresh else fresh
        unsteady = {place for place in values if fresh.get(place) != again.get(place)}
        self.replaced = {
            place: fresh[place].digest
            for place in values.keys() & fresh.keys() - unsteady
            if _may_be_changed_in_part(values[place]) and not fresh[place].mentions
        }
        capture = Capture((values, deleted), "settings", context)
        hashes = self._fingerprints([*values], deleted, unsteady)
        return capture.dumps(), hashes, capture.named_modules

    def _is_sent(self, place: Place, context: Context) -> bool:
        matters = self.words.may_read(place[1])
        names = [step[0] if isinstance(step, tuple) else step for step in place[1:]]
        if any(map(is_secret_name, names)) and not matters:
            return False
        capture = Capture(self._survey.items[place], in_words(place), context)
        try:
            capture.dumps()
        except Exception as error:
            if not matters:
                return False
            if isinstance(error, InputError):
                raise
            variable, value = capture.culprit()
            raise InputError(
                f"model: '{variable}', a {type(value).__name__}, is not as importing {place[0]} "
                f"leaves it, and cannot be sent to a worker process ({error}). Build or change it "
                "inside the function, or in that module. If a call of the model left it there, "
                "start the study before that call."
            ) from None
        return True

    def _fingerprints(
        self, changed: list[Place], deleted: list[Place], unsteady: set[Place]
    ) -> dict[str, str]:
        """One for each variable. A plain one is given as it is, as parcel format 1 gave it."""
        parts: dict[Place, list[str]] = defaultdict(list)
        found = {}
        for place in changed:
            digest = self._survey.mark(place, whole=True).digest
            if place not in unsteady:
                parts[place[:2]].append(f"{place[2:]} {digest}")
            elif self.words.may_read(place[1]):
                found[f"today's {in_words(place)}"] = digest
        for place in deleted:
            parts[place[:2]].append(f"{place[2:]} deleted")
        for variable, texts in parts.items():
            value = self._survey.items.get(variable, self)
            is_plain = survives(value) and len(repr(value)) <= _LONGEST_SHOWN
            is_plain = is_plain and not any(place[:2] == variable for place in unsteady)
            is_plain = is_plain and not Capture(value, "").refers_to_environment
            if self.words.may_read(variable[1]):
                found[f"the setting {in_words(variable)}"] = repr(value) if is_plain else str(texts)
        return found
