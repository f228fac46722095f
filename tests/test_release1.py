"""Programs and files from release 1 keep working."""

import json
import pkgutil
from pathlib import Path

import pytest
import surface

import pacdgp

PINNED = json.loads((surface.FILES / "release1.json").read_text())
POSITIONAL = "POSITIONAL_OR_KEYWORD"
# Results that only the package builds. Their attributes are promised, their constructors are not.
RESULTS = ("Bound", "Certificate", "Dataset", "Moments", "Simulation", "ViolationRate")


@pytest.mark.parametrize("name", PINNED["signatures"])
def test_every_call_still_binds(name):
    old, new = PINNED["signatures"][name], surface.signature(name)
    if old is None or name.endswith(RESULTS):
        assert set(PINNED["attributes"].get(name, ())) <= {
            *surface.attributes(name),
            *dir(pkgutil.resolve_name(name)),
        }
        return
    by_position = [each[0] for each in old if each[1] == POSITIONAL]
    assert [each[0] for each in new if each[1] == POSITIONAL][: len(by_position)] == by_position
    now = {parameter: (kind, default) for parameter, kind, default in new}
    for parameter, _, default in old:
        _, new_default = now.pop(parameter)
        assert default in (None, new_default), parameter
    assert all(default or kind.startswith("VAR") for kind, default in now.values())


@pytest.mark.parametrize("command", PINNED["flags"])
def test_every_flag_and_choice_is_still_taken(command):
    now = surface.flags()[command]
    for flag, choices in PINNED["flags"][command].items():
        assert set(choices) <= set(now[flag]), flag


def test_notebooks_keep_their_names_and_parameters():
    now = surface.notebook_parameters(Path(__file__).parent.parent)
    for name, parameters in PINNED["parameters"].items():
        assert parameters.items() <= now[name].items(), name


@pytest.mark.parametrize("trainable", [True, False])
@pytest.mark.parametrize("name", surface.MODELS)
def test_model_files_give_the_same_numbers(name, trainable):
    found = surface.numbers(pacdgp.load(surface.FILES / f"format1_{name}.npz", trainable))
    surface.assert_same_numbers(found, PINNED["numbers"][name])
