"""A program as it is: parameters on its command line or in its own files, and outputs from its table."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from harness import cli, run, summary, trials, write_study

TEXTS = ['a "b" \\ <c> & d', "{x} {{x}} $HOME `id`; é", "two\nlines", "", "-1"]
ECHO = "import json, sys; json.dump(sys.argv[2:], open(sys.argv[1] + '/seen.json', 'w'))"
ONE = {"trials": 1}


def seen(number=0):
    return json.loads(Path(f"out/trials/{number}/seen.json").read_text())


def table_of(text, expect=0):
    Path("given.csv").write_bytes(text.encode())
    model = {"command": ["cp", "given.csv", "r.csv"], "templates": "given.csv", "outputs": "r.csv"}
    run(model, {}, doe=ONE, expect=expect)
    return trials()[0]


@pytest.mark.quick
def test_parameters_are_filled_into_the_command():
    words = ["{x}", "--n={n},{on}", "{speed}", "{{x}}", "${x}", "{other}", '{"a":{x}}', "{v}", "{"]
    parameters = {"x": 0.1 + 0.2, "n": 3, "on": True, "speed": 1e-7, "v": [1, 2.5]}
    run({"command": [sys.executable, "-c", ECHO, "{dir}", *words]}, parameters, doe=ONE)
    x = "0.30000000000000004"
    expected = [x, "--n=3,true", "1e-07", "{x}", "${x}", "{other}", f'{{"a":{x}}}', "[1,2.5]", "{"]
    assert seen() == expected


def test_text_stays_one_argument_and_stays_text_in_json_and_xml():
    Path("in").mkdir()
    Path("in/a.json").write_text(
        '/* " */ {"in": "\\"{{t}}", // "\n"bare": {{ t }}, "x": {"y":{{x}}}}'
    )
    Path("b.urdf").write_text("<a b='{{t}}' c=\"{{t}}\">{{t}}<d>{{{{t}}}}</d></a>")
    model = {
        "command": [sys.executable, "-c", ECHO, ".", "{t}", "in/a.json"],
        "templates": ["in/a.json", "b.urdf"],
    }
    run(model, {"x": 2}, doe={"cases": [{"t": text} for text in TEXTS]})
    for number, text in enumerate(TEXTS):
        assert seen(number) == [text, "in/a.json"]
        filled = Path(f"out/trials/{number}/in/a.json").read_text()
        plain = filled.removeprefix('/* " */').replace('// "\n', "")
        assert json.loads(plain) == {"in": '"' + text, "bare": text, "x": {"y": 2}}
        tree = ElementTree.parse(f"out/trials/{number}/b.urdf").getroot()
        assert (tree.get("b"), tree.get("c"), tree.text or "") == (text,) * 3
        assert tree[0].text == "{{t}}"


def test_text_is_never_given_to_a_shell_as_code():
    cases = [{"t": "soft"}, {"t": "; touch made"}]
    run({"command": ["sh", "-ec", "echo {t}"]}, {}, doe={"cases": cases})
    plain, refused = trials()
    assert plain["log"] == "soft\n" and "as code" in refused["error"]
    assert not Path("made").exists()


def test_a_template_keeps_its_bytes_and_may_be_the_script():
    Path("job.sh").write_bytes(b"#!/bin/sh\n# \xe9\r\nprintf 'y\\n{{x}}\\n' > r.csv\n")
    Path("job.sh").chmod(0o755)
    for out, command in {"a": ["./job.sh"], "b": ["sh", "job.sh"]}.items():
        model = {"command": command, "templates": ["job.sh"], "outputs": "r.csv"}
        run(model, {"x": 2.5}, out=out, doe=ONE)
        assert trials(out)[0]["outputs"] == {"y": 2.5}
        assert b"\xe9\r\n" in Path(out, "trials/0/job.sh").read_bytes()
    Path("job.sh").write_text("#!/bin/sh\n")
    assert "job.sh" in cli("resume", "b", "--trials", 2, expect=2).stderr


def test_a_name_that_is_no_parameter_is_pointed_out():
    Path("a.txt").write_text("{{1, 2}}\nk = {{stifness}}\n")
    found = run({"command": ["true"], "templates": "a.txt"}, {"stiffness": 1}, doe=ONE, expect=1)
    assert (
        "a.txt:2: there is no parameter 'stifness'. Did you mean" in found["failures"][0]["error"]
    )
    found = run({"command": ["echo", "{a}", "--b={bb}"]}, {"a": 1, "b": 2}, doe=ONE, out="b")
    assert list(found["unread"]) == ["b"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"templates": ["none.json"]}, "there is no template"),
        ({"outputs": "../r.csv"}, "trials would share it"),
        ({"templates": ["study.toml"], "cwd": "study"}, "as they are"),
        ({"templates": ["study.toml"], "outputs": "study.toml"}, "two files"),
    ],
)
def test_what_cannot_work_is_refused(keys, words):
    study = write_study({"command": ["true"]} | keys, {}, doe=ONE)
    assert words in cli("run", study, expect=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "time,y,peak,mode\n0,1.5,7,stick\n1,2.5,,slip\n2,3,,\n",
        "\ufefftime (s);y [m];peak\r\n0;1,5;7\r\n1;2,5;\r\n2;3;\r\n",
        "# a run\ntime\ty\tpeak\n0\t1.5D+00\t7\n1\t2.5\t\n2\t3\t\n\n# done\n",
    ],
)
def test_the_columns_of_its_table_are_the_outputs(text):
    assert table_of(text)["outputs"] == {"time": [0, 1, 2], "y": [1.5, 2.5, 3], "peak": 7}


@pytest.mark.parametrize("last", ["ERROR: diverged", "*** ***", "2,3", ",6,", "t,x,y\n0,1,2"])
def test_a_table_that_is_cut_short_is_no_result(last):
    assert "r.csv:" in table_of(f"t,x,y\n0,1,2\n1,2,3\n{last}\n", expect=1)["error"]


def test_a_unit_in_a_heading_is_converted_or_asked_for():
    assert "Add units" in table_of("x (mm)\n5\n", expect=1)["error"]
    Path("study.toml").write_text('units = { x = "m" }\n' + Path("study.toml").read_text())
    cli("run", "study.toml", "--out", "known")
    assert trials("known")[0]["outputs"] == pytest.approx({"x": 0.005})


def test_our_paths_stay_one_word_in_a_shells_script():
    script = """echo > {dir}/a; echo > "{dir}/b"; echo > '{dir}/c'"""
    run({"command": ["sh", "-c", script]}, {}, doe=ONE, out="my $runs'")
    assert sorted(file.name for file in Path("my $runs'/trials/0").iterdir()) == ["a", "b", "c"]


def test_yaml_keeps_text_and_numbers_apart():
    Path("a.yaml").write_text("t: {{t}}\nx: [{{x}}]\n")
    cases = [{"t": text} for text in ["no", "a #3", *TEXTS]]
    run({"command": ["true"], "templates": "a.yaml"}, {"x": 1e-5}, doe={"cases": cases})
    for number, case in enumerate(cases):
        assert yaml.safe_load(Path(f"out/trials/{number}/a.yaml").read_text()) == case | {
            "x": [1e-5]
        }


@pytest.mark.parametrize("cell", ["nan", "-nan", "inf", "-nan(ind)", "1.#QNAN", "********"])
@pytest.mark.parametrize("rest", ["", "3,4\n"])
def test_a_run_that_diverged_is_no_result(cell, rest):
    assert table_of(f"time,y\n0,1\n1,2\n2,{cell}\n{rest}", expect=1)["status"] == "failed"


@pytest.mark.parametrize(
    "text", ["y,z\nnan,1\n", "y,z\n***,1\n", "y,z\n1,2\n3,4\nnan,nan\n", "y,z\n", "1,2\n3,4\n"]
)
def test_a_table_without_values_or_names_is_no_result(text):
    assert table_of(text, expect=1)["status"] == "failed"


def test_a_table_that_is_not_written_is_said_to_be_missing():
    found = run({"command": ["true"], "outputs": "r.csv"}, {}, doe=ONE, expect=1)
    assert "did not write r.csv" in found["failures"][0]["error"]


@pytest.mark.parametrize(
    ("table", "unit", "words"), [("b.csv", "m", "another model"), ("a.csv", "mm", "other 'units'")]
)
def test_runs_are_not_reused_from_another_table_or_in_other_units(table, unit, words):
    command = ["sh", "-c", "printf 'y (mm)\\n1\\n' > a.csv; printf 'y (mm)\\n2\\n' > b.csv"]
    first = {"command": command, "outputs": "a.csv"}
    again = ONE | {"reuse": ["out"]}
    run(first, {}, doe=ONE, units={"y": "m"})
    assert run(first, {}, doe=again, units={"y": "m"}, out="same")["reused"] == 1
    study = write_study(first | {"outputs": table}, {}, doe=again, units={"y": unit})
    assert words in cli("run", study, expect=2).stderr


def test_formulas_read_a_history_by_its_extremes_and_its_end():
    Path("in.csv").write_text("time,y\n0,0\n1,{{x}}\n2,-3\n3,0.5\n")
    model = {"command": ["cp", "in.csv", "r.csv"], "templates": "in.csv", "outputs": "r.csv"}
    goal = {"objective": "y.max - y.last", "mode": "max", "limits": ["y.peak < 4.5", "y.min < -2"]}
    found = run(model, {"x": {"grid": [1, 4, 5]}}, optimize=goal)
    assert found["best"]["objective"] == 3.5
    assert "y.peak = 4 and y.min = -3" in cli("status", "out").stdout
    study = {"limits": ["y.peak < 4"], "trials": 64}
    found = run(model, {"x": {"uniform": [0, 8]}}, uq=study, out="spread")
    assert found["all_limits"]["chance"] == 0.5
    assert "y.max < 2" in cli("analyze", "spread", "--limits", "y.max < 2").stdout
    assert cli("export", "spread").stdout.count("broken") == 32
    cli("resume", "spread", "--trials", 128)
    assert summary("spread")["all_limits"]["chance"] == 0.5
    again = run(model, {"x": {"uniform": [0, 8]}}, uq=study | {"reuse": ["spread"]}, out="again")
    assert again["all_limits"]["chance"] == pytest.approx(0.5, abs=0.01)
    whole = write_study(model, {"x": {"uniform": [0, 8]}}, uq={"limits": ["y < 4"], "trials": 2})
    assert "NAME.peak" in cli("run", whole, "--out", "whole", expect=2).stderr


@pytest.mark.parametrize(
    "study",
    [
        {"optimize": {"objective": "y.peak", "limits": ["y.last > 1.3"], "trials": 12}},
        {"optimize": {"objectives": {"y.max": "min", "y.last": "max"}, "trials": 12}},
        {"reliability": {"limits": ["y.peak < 1.95"], "trials": 150}},
        {"calibrate": {"misfit": "100 * (y.last - 1.5)^2", "trials": 60}},
        {"robust": {"objective": "y.peak", "limits": ["y.last > 1.3"], "trials": 48, "samples": 4}},
    ],
)
def test_a_study_of_such_formulas_is_resumed_reported_and_checked(study):
    Path("sim.py").write_text("def f(c): return {'y': [0, c['x'] + 1e-9 * c['dt']]}")
    found = run("python:sim.py:f", {"x": {"uniform": [1, 2]}, "dt": 0.1}, **study)
    assert not any("report" in warning for warning in found["warnings"])
    cli("resume", "out", "--trials", found["counts"]["complete"] + 16)
    cli("report", "out")
    assert "The answer survives" in cli("check", "out").stdout


def test_a_scheduler_does_not_take_one_report_for_a_history():
    Path("sim.py").write_text(
        "def f(c, trial):\n"
        "    y = [-50 * c['x']] + [1 - c['x']] * 8\n"
        "    for step, own in enumerate(y): trial.report(step + 1, y=own)\n"
        "    return {'y': y}"
    )
    study = {"objective": "y.peak", "search": "random", "trials": 20}
    study["scheduler"] = {"kind": "asha", "min_step": 3}
    found = run("python:sim.py:f", {"x": {"uniform": [0, 1]}}, optimize=study)
    assert found["counts"]["complete"] == 20 and "stopped nothing" in found["warnings"][0]
