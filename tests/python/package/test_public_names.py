"""What the public names are held to: the engine's options, and the pickles of stored studies."""

import pickle
from typing import get_args, get_type_hints

import pytest

import chronofleet as cf
from chronofleet import _native

pytestmark = pytest.mark.quick

# The keywords that are neither in a workflow's table nor in [run].
OF_THE_FILE = {"seed", "constraints", "units", "note"}
OF_THE_CALL = {"out", "resume", "retry", "accept_model_change", "progress"}

# A stored script's pickle names the module that defines each thing of ours that it uses.
STORED_NAMES = {
    "chronofleet": "InputError MPC Profile",
    "chronofleet._env.make": "make_env make_vec",
    "chronofleet._env.state": "State",
    "chronofleet._env.task": "Task",
    "chronofleet._result": "Best ParetoTrial Place Result TrialRecord _load_again load",
    "chronofleet._space": "Distribution choice grid normal spline uniform",
    "chronofleet._starting": "resume",
    "chronofleet._trial": "Reject Trial",
    "chronofleet._workflows": "calibrate doe estimate optimize robust sensitivity surrogate uq",
    "chronofleet.rl": "policy_model",
}


def keywords_of(function):
    (options,) = get_args(get_type_hints(function)["options"])
    return set(options.__annotations__)


def test_the_keywords_are_the_engines_options():
    engines = _native.option_names()
    run = set(engines.pop("run"))
    assert keywords_of(cf.resume) == run
    workflows = [
        name
        for name in cf.__all__
        if getattr(getattr(cf, name), "__module__", "") == cf.doe.__module__
    ]
    assert {name: keywords_of(getattr(cf, name)) for name in workflows} == {
        name: {*keys, *run, *OF_THE_FILE, *OF_THE_CALL} for name, keys in engines.items()
    }


@pytest.mark.parametrize("module", STORED_NAMES)
def test_what_stored_pickles_name_is_still_there(module):
    for name in STORED_NAMES[module].split():
        assert pickle.loads(f"c{module}\n{name}\n.".encode()).__module__ == module
