"""`python -m tests.lab.clean` removes this checkout's lab hosts. Images and models stay cached."""

import shutil

from .cache import PROJECT
from .scenario import Lab

for state in (PROJECT / ".lab").iterdir():
    print(f"Removing the hosts of {state.name}")
    Lab(state).down()
shutil.rmtree(PROJECT / ".lab")
