"""`python -m benchmarks [SECTION ...]` prints its timings as Markdown tables."""

import importlib
import os
import platform
import sys

SECTIONS = (
    "sweeps",
    "functions",
    "checks",
    "scaling",
    "language_models",
    "processes",
    "backends",
    "site",
    "cells",
    "jupyter",
    "control",
)

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"No section {', '.join(unknown)}. There are: {', '.join(SECTIONS)}")
print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in sys.argv[1:] or SECTIONS:
    section = importlib.import_module(f"benchmarks.{name}")
    print(f"\n### {section.__doc__}\n")
    for i, row in enumerate(section.generate_rows()):
        print("| " + " | ".join(row) + " |" + ("\n" + "|---" * len(row) + "|") * (i == 0), flush=True)
