"""What the scripts' command lines share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from policy import TRAINED, Policy

import chronofleet as cf

TASK = "chronofleet/Quadruped-v0"


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--task", default=TASK, help="or robot:FILE (default: %(default)s)")
    parser.add_argument(
        "--set",
        type=assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the task, such as terrain=rough; may be repeated",
    )
    return parser


def add_policy(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "policy",
        type=policy_file,
        nargs="?",
        default=str(TRAINED),
        help="a policy.npz (default: the one that comes with the example)",
    )


def assignment(text: str) -> tuple[str, float | str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    try:
        return name, float(value)
    except ValueError:
        return name, value


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def policy_file(text: str) -> Policy:
    try:
        return Policy.load(Path(text))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise argparse.ArgumentTypeError(
            f"{text} is not a policy.npz as train.py writes it ({error})"
        ) from error


def add_soil(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--soil",
        type=lambda text: str(Path(text).resolve()),
        help="the folder that calibrate_soil.py wrote: the ground is then that height field",
    )


def run(main: Callable[[], None]) -> None:
    """Bad input gets its message and no traceback."""
    try:
        main()
    except cf.InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
