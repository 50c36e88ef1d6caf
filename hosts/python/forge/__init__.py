"""Forge from Python: a bundle goes in, and a packet comes out that says exactly what happened.

    run = forge.run_text("READ README.md", project_root="my-project")
    print(forge.render_standard(run))

Each call starts the `forge` executable that was installed with this package.
"""

from ._environment import Environment, make_environment, standard_environment
from ._executable import ForgeError
from ._run import Event, Result, Run, TouchedFile, first_boot_text, render_standard, run_text

__all__ = [
    "Environment",
    "Event",
    "ForgeError",
    "Result",
    "Run",
    "TouchedFile",
    "first_boot_text",
    "make_environment",
    "render_standard",
    "run_text",
    "standard_environment",
]
