"""`python -m tests.lab up|down|play|shell SCENARIO …`, for Molecule and for work by hand."""

import argparse
import os
import sys

from .cache import PROJECT
from .podman import PODMAN
from .scenario import Lab

parser = argparse.ArgumentParser(prog="python -m tests.lab", description=__doc__)
parser.add_argument("action", choices=["up", "down", "play", "shell"])
parser.add_argument("scenario", help="a folder under molecule/")
parser.add_argument("rest", nargs=argparse.REMAINDER, help="play: PLAYBOOK [OPTION …]; shell: HOST [COMMAND …]")
arguments = parser.parse_args()
lab = Lab(PROJECT / "molecule" / arguments.scenario)

if arguments.action == "up":
    lab.up()
elif arguments.action == "down":
    lab.down()
elif arguments.action == "play":
    command = lab.command(*arguments.rest)
    os.execv(command[0], command)
else:
    host, *words = arguments.rest
    terminal = ["--tty"] if sys.stdin.isatty() else []
    os.execvp(PODMAN[0], [*PODMAN, "exec", "--interactive", *terminal, lab.container(host).name, *(words or ["bash"])])
