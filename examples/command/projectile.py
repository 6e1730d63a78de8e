"""Stands in for any program: it reads one JSON file and writes another."""

import json
import math
import sys
from pathlib import Path

config = json.loads(Path(sys.argv[1]).read_text())
flight_time = 2 * config["speed"] * math.sin(config["angle"]) / config["gravity"]
distance = config["speed"] * math.cos(config["angle"]) * flight_time
Path(sys.argv[2]).write_text(json.dumps({"flight_time": flight_time, "distance": distance}))
