"""Python runs this at start-up, since its folder is on PYTHONPATH.

These hooks run in a project's own Python, so they use only the standard library of 3.7. Each is compiled under a
name in angle brackets, which keeps it out of the project's coverage figures.
"""

import os

_path = os.path.join(os.path.dirname(os.path.abspath(__file__)), "quarterdeck_startup.py")
with open(_path, "rb") as _file:
    exec(compile(_file.read(), "<quarterdeck_startup>", "exec"), {"HERE": os.path.dirname(_path)})
