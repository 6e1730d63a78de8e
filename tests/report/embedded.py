"""Reads what out/report.html holds, without a browser."""

import base64
import json
import re
from pathlib import Path

import numpy as np

REPORT = Path("out/report.html")


def embedded(name):
    return re.search(f'id="{name}">(.*?)</script>', REPORT.read_text())[1]


def data():
    return json.loads(embedded("data"))


def column(name):
    layout = json.loads(embedded("layout"))
    (own,) = [column for column in layout["columns"] if column["name"] == name]
    kind = {"u8": "<u1", "u16": "<u2", "f32": "<f4", "f64": "<f8"}[own["type"]]
    return np.frombuffer(base64.b64decode(embedded("cells")), kind, layout["rows"], own["offset"])
