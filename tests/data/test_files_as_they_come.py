"""Workbooks, MAT files, units, and the options that say how to read a file."""

import datetime
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

import chronofleet as cf
from harness import cli

pytestmark = pytest.mark.quick

T = np.linspace(0, 1, 6)
MODEL = """
def simulate(config):
    return {"time": [0, 1], "force": [0, config["k"]], "accel": [0, 2 * config["k"]]}
"""


def slope(data, **options):
    Path("model.py").write_text(MODEL)
    options = {"data": data, "trials": 12, "workers": 1, "progress": False} | options
    result = cf.estimate("python:model.py:simulate", {"k": cf.uniform(0, 9000)}, **options)
    return pytest.approx(result.best.params["k"], rel=1e-6)


def text(header, *columns, name="d.csv", delimiter=",", encoding="utf-8"):
    rows = [delimiter.join(map(str, row)) for row in zip(*columns, strict=True)]
    Path(name).write_text("\n".join([header, *rows]).lstrip("\n"), encoding=encoding)
    return name


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save("d.xlsx")
    return "d.xlsx"


def table(k=4000):
    return [["time", "force"], *([t, k * t] for t in T.tolist())]


def any_model():
    Path("any.py").write_text("def simulate(config):\n    return 0\n")
    return "python:any.py:simulate"


def cases(file, **options):
    result = cf.doe(any_model(), cases=file, workers=1, progress=False, **options)
    return [trial.params for trial in result.trials]


@pytest.mark.parametrize(
    ("given", "wanted", "factor"),
    [
        ("kN", "N", 1000),
        ("lbf", "N", 4.4482216152605),
        ("g", "m/s^2", 9.80665),
        ("g", "kg", 1e-3),
        ("kNm", "N*m", 1000),
        ("deg", "rad", np.pi / 180),
        ("rpm", "rad/s", np.pi / 30),
        ("kph", "m/s", 1 / 3.6),
        ("N/mm²", "Pa", 1e6),
        ("µε", "1", 1e-6),
    ],
)
def test_units_are_converted(given, wanted, factor):
    data = text(f"time (ms),force ({given})", 1000 * T, 4000 * T / factor)
    assert slope(data, units={"force": wanted}) == 4000


@pytest.mark.parametrize(
    ("given", "wanted"),
    [("Hz", "rad/s"), ("rpm", "Hz"), ("V", "N"), ("s", "Hz"), ("U/min", "N"), ("12", "1")],
)
def test_units_that_do_not_convert_are_refused(given, wanted):
    with pytest.raises(cf.InputError, match=r"d\.csv:1: 'force' .* does not convert"):
        slope(text(f"time,force ({given})", T, T), units={"force": wanted})


def test_without_the_models_unit_only_plain_si_is_taken():
    assert slope(text("time (s),force (kg m/s^2)", T, 4000 * T)) == 4000
    with pytest.raises(cf.InputError, match=re.escape('units = { force = "..." }')):
        slope(text("time,force (kN)", T, 4 * T))


def test_files_have_their_own_times_and_options():
    fine = np.linspace(0, 1, 11)
    logger = text('Logger "7\nrate;10\n\nZeit;Ch 1;force', fine, 8 * fine, fine, delimiter=";")
    Path(logger).write_text(
        Path(logger).read_text().replace(";4.0;", ";OVER;").replace("8.0", "-1")
    )
    options = {"header": 4, "columns": {"accel": "Ch 1"}, "units": {"accel": "km/s^2"}}
    data = [
        text("t,force", T, 4000 * T, name="a.csv"),
        {"file": logger, "missing": [-1, "OVER"]} | options,
    ]
    assert slope(data, units={"accel": "m/s^2"}) == 4000


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("", {"header": False, "columns": {"time": 1, "force": 3}}),
        ("Rig 3", {"header": False, "columns": {"time": 1, "force": 3}}),
        ("time,Load (lbf),Load (N)", {"columns": {"force": "Load (N)"}}),
        ("time,force,force", {"columns": {"force": 3}}),
        ("time,101,102", {"header": 1, "columns": {"force": "102"}}),
    ],
)
def test_columns_are_chosen(header, options):
    assert slope({"file": text(header, T, T, 4000 * T)} | options) == 4000


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"header": 0}, "counted from 1"),
        ({"header": 3}, "d.csv:3: this line does not name"),
        ({"columns": {"force": "Lod"}}, "Did you mean 'Load'"),
        ({"columns": {"forse": "Load"}}, "Did you mean 'force'"),
        ({"columns": {"force": "Load"}, "units": {"Lode": "N"}}, "'units' names 'Lode'"),
        ({"colums": {}}, "Did you mean 'columns'"),
        ({"sheet": "Run"}, "has no sheets"),
        ({"encoding": "klingon"}, "no encoding 'klingon'"),
    ],
)
def test_a_wrong_option_is_named(options, error):
    with pytest.raises(cf.InputError, match=error):
        slope({"file": text("time,Load", T, T)} | options)


def test_an_encoding_can_be_named():
    data = text("Время,Сила", T, 4000 * T, encoding="cp1251")
    assert slope({"file": data, "encoding": "cp1251", "columns": {"force": "Сила"}}) == 4000


def test_timestamps_count_from_the_first_row_once_chosen():
    start = datetime.datetime(2024, 2, 29, 23, 59, 59, 500_000)
    stamps = [start + datetime.timedelta(seconds=t) for t in T]
    rows = [["time", "force"], *zip(stamps, 4000 * T, strict=True)]
    for file in text("time,force", stamps, 4000 * T), saved(workbook(Run=rows)):
        with pytest.raises(cf.InputError, match=re.escape('columns = { time = "time" }')):
            slope(file)
        assert slope({"file": file, "columns": {"time": "time"}}) == 4000


def test_a_dataframe_takes_the_same_options():
    frame = pd.DataFrame({"time": T, "Load (kN)": 4 * T})
    assert slope([{"file": frame, "columns": {"force": "Load"}}], units={"force": "N"}) == 4000


def test_a_workbooks_table_is_found_among_titles_and_errors():
    rows = [["Drop test"], [], *([None, *row] for row in table())]
    rows[5][2] = "#N/A"
    rows[6][2] = str(rows[6][2])
    assert slope(saved(workbook(Empty=[], Run=rows))) == 4000


def test_a_sheet_is_chosen_by_name_wherever_it_stands():
    file = saved(workbook(One=table(1000), Two=table(2000)))
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    # As a spreadsheet program numbers them once they have been moved.
    book = parts["xl/workbook.xml"].replace(b'sheetId="1"', b'sheetId="7"')
    with zipfile.ZipFile(file, "w") as archive:
        for name, part in (parts | {"xl/workbook.xml": book.replace(b'Id="2"', b'Id="1"')}).items():
            archive.writestr(name, part)
    assert slope({"file": file, "sheet": "Two"}) == 2000
    with pytest.raises(cf.InputError, match="the sheets One and Two"):
        slope(file)


@pytest.mark.parametrize(
    ("value", "form", "error"),
    [
        ("#DIV/0!", "General", "'#DIV/0!'"),
        ("=2*A4", "General", "a formula has no value"),
        (0.05, "0%", "'5%'"),
        (5, '0.0" kN"', "'5 with a label"),
    ],
)
def test_a_workbooks_cell_that_is_no_plain_number_is_refused_by_row(value, form, error):
    book = workbook(Run=table())
    book["Run"].cell(4, 2, value).number_format = form
    with pytest.raises(cf.InputError, match=r"d\.xlsx:4: " + error):
        slope(saved(book))


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"time": T, "force": 4000 * T, "rate": 5, "note": "x", "gains": [1, 2]}, {}),
        ({"run": {"t": T[:, None], "force": np.rint(4000 * T).astype("int16")}}, {}),
        ({"a": {"t": T, "force": T}, "b": {"t": T, "force": 4000 * T}}, {"sheet": "b"}),
        ({"m": np.c_[T, 4000 * T]}, {"columns": {"time": "m:1", "force": "m:2"}}),
        ({"runs": np.rec.fromarrays([T, 4000 * T], names="time,force")}, {}),
    ],
)
def test_a_mat_file_is_read(variables, options):
    savemat("d.mat", variables, do_compression=True)
    assert slope({"file": "d.mat"} | options) == 4000


def test_every_row_of_a_mat_file_counts():
    savemat("d.mat", {"mass": [10, 1, 2]})
    assert cases("d.mat") == [{"mass": 10}, {"mass": 1}, {"mass": 2}]
    savemat("d.mat", {"mass": 3})
    assert cases("d.mat") == [{"mass": 3}]


@pytest.mark.parametrize(
    "header",
    [
        "time,Load/daN",
        "time,Load (kN) avg",
        "time,Load_kN_Avg",
        "time,Load (kN).1",
        "time,Load{kN}",
        "time,kN",
        "time,LoadkN",
        "Unit,kN\ntime,force",
        "time,Load\nUnit: s,Unit: kN",
        "Y_Unit_Label,kN\n\ntime,Load",
    ],
)
def test_a_unit_in_an_unusual_place_is_not_passed_over(header):
    file = {"file": text(header, T, 4 * T), "columns": {"force": 2}}
    with pytest.raises(cf.InputError, match=r"'force' is in (kN|daN)"):
        slope(file, units={"force": "N"})
    assert slope(file | {"units": {"force": "kN"}}, units={"force": "N"}) == 4000


def test_a_line_of_units_counts_when_the_models_is_unknown_too():
    with pytest.raises(cf.InputError, match="is in kN"):
        slope(text("Unit: kN\n\ntime,force", T, 4 * T))


def test_times_are_converted_whatever_their_first_cell_is():
    rows = ["", *1000 * T], ["", *4000 * T], ["start", *"x" * T.size]
    file = {"file": text("time (ms),force,note", *rows), "columns": {"time": 1, "force": 2}}
    assert slope(file) == 4000
    stamps = [f"12:00:00.{round(1e6 * t):06}" for t in T / 1000]
    file = {"file": text("time,force", stamps, 4000 * T), "columns": {"time": 1}}
    assert slope(file, units={"time": "ms"}) == 4000


def test_a_binary_file_that_is_cut_short_is_refused():
    savemat("d.mat", {"time": T, "force": 4000 * T, "accel": 8000 * T})
    for file in Path("d.mat"), Path(saved(workbook(Run=table()))):
        file.write_bytes(file.read_bytes()[:-20])
        with pytest.raises(cf.InputError, match="damaged"):
            slope(file)


def test_cases_take_the_same_table_and_units():
    rows = [["Mass (g)", "wet", "note"], [500, True, "a"], [1500, False, "b"]]
    file = {"file": saved(workbook(Cases=rows)), "columns": {"mass": "Mass", "wet": "wet"}}
    assert cases(file, units={"mass": "kg"}) == [
        {"mass": 0.5, "wet": True},
        {"mass": 1.5, "wet": False},
    ]
    with pytest.raises(cf.InputError, match="'mass' is in g"):
        cases(file)


def test_our_own_export_is_read_back():
    given = [
        {"label": label, "gains": gains}
        for label, gains in [("=A1", [1, 2.5]), ("'=A1", [3, 4]), ("-x, y", [5, 6]), ("'q", [7, 8])]
    ]
    result = cf.doe(any_model(), cases=given, progress=False)
    Path("back.csv").write_text(cli("export", result.dir).stdout)
    assert [{key: case[key] for key in given[0]} for case in cases("back.csv")] == given


def test_cases_are_converted_to_the_units_that_a_model_declares():
    Path("c.csv").write_text("fy (kN),duration (ms)\n6.5,20\n")
    result = cf.doe("lander", cases="c.csv", progress=False)
    assert result.trials[0].params == pytest.approx({"fy": 6500, "duration": 0.02})
