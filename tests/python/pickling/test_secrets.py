"""A study's folder can be sent to others, and one that was sent can be opened."""

import os
import pickle
import re
from pathlib import Path

import pytest

import chronofleet as cf
from harness import cli, script, summary, trials

SHELL = os.environ | {"LAB_API_KEY": "made-up-key-4711", "PROXY": "made-up-proxy", "SCALE": "2"}


def stored(folder="out"):
    return b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file())


@pytest.mark.parametrize(
    "holder",
    [
        "os.environ",
        "dict(os.environ)",
        "{**os.environ, 'OMP_NUM_THREADS': '1'}",
        "types.SimpleNamespace(get=os.environ.get)",
        "collections.ChainMap({}, os.environ.copy())",
    ],
)
@pytest.mark.parametrize("home", ["ENV", "rig.ENV"])
def test_the_environment_is_the_workers_own(holder, home):
    Path("rig.py").write_text("ENV = None")
    script(
        f"""
        import collections, os, types, rig, chronofleet as cf
        {home} = {holder}
        cf.doe(lambda config: float({home}.get("SCALE")), {{"x": cf.uniform(0, 1)}}, trials=1, out="out")
        """,
        env=SHELL,
    )
    assert b"made-up" not in stored()
    cli("resume", "out", "--trials", 2, env=SHELL | {"SCALE": "3", "SLURM_JOB_ID": "7"})
    assert [trial["outputs"]["value"] for trial in trials()] == [2, 3]


@pytest.mark.quick
def test_a_secret_variable_travels_by_name_and_an_unreached_module_not_at_all():
    Path("notify.py").write_text("WEBHOOK = None")
    script(
        """
        import os, notify, chronofleet as cf
        notify.WEBHOOK = "made-up-" + "webhook"
        KEY = os.environ["LAB_API_KEY"]
        cf.doe(lambda config: len(KEY), {"x": cf.uniform(0, 1)}, trials=1, out="out")
        """,
        env=SHELL,
    )
    assert b"made-up" not in stored() and trials()[0]["outputs"] == {"value": 16}
    assert "LAB_API_KEY" in cli("resume", "out", "--trials", 2, expect=2).stderr


def test_the_environment_is_no_parameter():
    with pytest.raises(cf.InputError, match="never stored"):
        cf.doe(lambda config: 1, {"env": dict(os.environ)})


THEIRS = """
    import os, numpy, chronofleet as cf

    class Mark:
        def __reduce__(self):
            return eval, ("open('unpickled by %d' % __import__('os').getpid(), 'w').close()",)

    MARK = Mark()
    space = {"x": cf.uniform(0, 1), "material": MARK}
    cf.doe(lambda config: config["x"], space, trials=8, out="sent")
    cf.robust(lambda config: config["x"] + config["e"], space, uncertain={"e": cf.normal(0, 1)}, objective="value",
              metric=lambda values: numpy.mean(values) + bool(MARK), samples=4, trials=24, out="robust")
"""


def test_stored_code_runs_only_in_a_worker_and_only_for_new_trials():
    script(THEIRS)
    for mark in Path().glob("unpickled*"):
        mark.unlink()
    for folder in ("sent", "robust", cf.surrogate(data="sent", out="mine").dir):
        pickle.loads(pickle.dumps(cf.resume(folder))).to_pandas()
        for command in ("resume", "report") if folder != "robust" else ("report",):
            cli(command, folder)
    assert not list(Path().glob("unpickled*")) and b"getpid" not in stored("mine")

    cf.resume("mine", trials=2)
    cf.resume("robust", trials=48)
    assert summary("mine")["counts"]["complete"] == 2
    assert list(Path().glob("unpickled*")) and not Path(f"unpickled by {os.getpid()}").exists()


def test_a_report_names_no_folder_of_this_machine(tmp_path):
    Path("private work/rig").mkdir(parents=True)
    Path("private work/data.csv").write_text("value\n0.3\n")
    Path("private work/rig/sim.py").write_text(
        "import json\ndef f(config, trial):\n    print('writing', trial.dir)\n"
        "    return config['x'] if trial.number != 2 else json.load(open(config['mesh']))"
    )
    home = tmp_path / "private work"
    os.chdir(home / "rig")
    cf.estimate(
        f"python:{home}/rig/sim.py:f",
        {"x": cf.uniform(0, 1), "mesh": cf.choice([f"{home}/data.csv"])},
        data=home / "data.csv",
        trials=12,
        out=home / "out",
    )
    assert summary(home / "out")["counts"]["failed"] > 0
    text = (home / "out/report.html").read_text()
    assert "sim.py" in text and "JSONDecodeError" in text
    assert not re.findall(f"private work|{tmp_path.parent}|{os.path.dirname(os.__file__)}", text)


@pytest.mark.parametrize("held", ["'Bearer ' + KEY", "KEY.encode()", "os.environ['STORE']"])
def test_a_secret_within_other_text_or_an_error_is_not_stored(held):
    script(
        f"""
        import os, chronofleet as cf
        KEY = os.environ["LAB_API_KEY"]
        HELD = {held}
        def model(config):
            print(HELD)
            assert config["x"], HELD
            return len(HELD)
        assert cf.doe(model, {{"x": cf.grid([1, 0])}}, out="out").trials[0].outputs == {{"value": len(HELD)}}
        """,
        env=SHELL | {"STORE": "postgres://me:made-up@127.0.0.1/rig"},
    )
    assert b"made-up" not in stored() and "$" in trials()[1]["error"]


@pytest.mark.parametrize(
    "arguments",
    ["lambda c, e=sorted(os.environ.items()): 1", "lambda c: 1, {'k': os.environ['LAB_API_KEY']}"],
)
def test_a_list_of_the_environment_and_a_secret_parameter_are_refused(arguments):
    text = f"import os, chronofleet as cf\ncf.doe({arguments}, out='out')"
    assert "secret" in script(text, env=SHELL, expect=1).stderr and b"made-up" not in stored()


@pytest.mark.parametrize(
    ("setup", "model"),
    [
        ("API_TOKEN = SECRET", "lambda c: len(API_TOKEN)"),
        ("DB = {'user': 'me', 'password': SECRET}", "lambda c: len(DB)"),
        ("URL = f'postgres://me:{SECRET}@127.0.0.1/rig'", "lambda c: len(URL)"),
        ("URLS = [f'ftp://me:{SECRET}@127.0.0.1']", "lambda c: len(URLS)"),
        ("HEAD = {'token': b'Bearer ' + SECRET.encode()}", "lambda c: len(HEAD)"),
        ("", "lambda c: 1, {'password': SECRET}"),
        ("rig.LICENCE_KEY = SECRET", "lambda c: len(rig.LICENCE_KEY)"),
        ("", "(lambda password: lambda c: len(password))(SECRET)"),
        ("def f(c):\n  password = 'made-up-word'\n  return len(password)", "f"),
        ("def f(c): return len(dict(user='me', password='made-up-word'))", "f"),
        ("def f(c): return len({'api_key': 'made-up-key-4711'})", "f"),
        ("def f(c): os.environ['RIG_TOKEN'] = 'made-up-1234-5678'", "f"),
        ("", "lambda c: len(f'ftp://me:made-up@127.0.0.1/{c}')"),
        ("", "lambda c: 1, {'law': cf.choice([lambda: dict(password='made-up-word')])}"),
        ("", "lambda c: 1, {'law': cf.choice([(lambda password: lambda: password)(SECRET)])}"),
        ("F = {'a': 1,\n'b': lambda c: dict(password='made-up-word')}", "F['b']"),
        ("exec('f = lambda c: len(%r)' % f'ftp://me:{SECRET}@127.0.0.1')", "f"),
        ("", "{'command': ['true', '--api-key', SECRET]}"),
        ("", "{'command': ['sh', '-c', f'PASSWORD={SECRET} true']}"),
        ("", "{'command': ['true', os.environ['LAB_API_KEY']]}"),
    ],
)
def test_a_secret_that_would_be_stored_as_it_is_is_refused(setup, model):
    Path("rig.py").write_text("LICENCE_KEY = None")
    text = f"import os, rig, chronofleet as cf\nSECRET = 'pu-edam'[::-1] + '-1234$5678'\n{setup}\n"
    said = script(f"{text}cf.doe({model}, out='out')", env=SHELL, expect=1).stderr
    assert "looks like a secret" in said and b"made-up" not in stored()


def test_names_that_only_sound_like_a_secret_are_not():
    Path("licence.txt").touch()
    held = {"key": "peak_accel", "tokenizer": "whitespace", "token": "licence.txt", "secret": "no"}
    held |= {"end_token": "END_OF_DATA", "license_key": "27000@licence-server"}
    assert cf.doe(lambda c: len(held), trials=1).trials[0].outputs == {"value": 6}

    def fetch(config):
        return {"n": len("ftp://me:%s@host") + len({"password": os.environ["PATH"]})}

    assert cf.doe(fetch, trials=1).trials[0].outputs == {"n": 17}
    script = 'echo \'{"y": 1}\' > {output} # --token "$LAB_TOKEN" --max-tokens 100000000 --no-token results.csv'
    assert cf.doe({"command": ["sh", "-c", script]}, trials=1).trials[0].outputs == {"y": 1}


@pytest.mark.parametrize(
    ("setup", "value"),
    [
        ("K = os.environ['ALLOY_KEY']", "K"),
        ("os.environ['ALLOY'] = 'titanium'", "os.getenv('ALLOY', '')"),
    ],
)
def test_a_variable_that_now_gives_other_results_is_a_change_of_model(setup, value):
    study = f"cf.doe(lambda c: len({value}), {{'x': cf.uniform(0, 1)}}, trials=2, out='out')"
    script(f"import os, chronofleet as cf\n{setup}\n{study}", env=SHELL | {"ALLOY_KEY": "titanium"})
    other = SHELL | {"ALLOY_KEY": "aluminium"}
    assert "ALLOY" in cli("resume", "out", "--trials", 3, env=other, expect=2).stderr
