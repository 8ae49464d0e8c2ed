import subprocess
import sys

CODE = """
import sys
import mazelib as ml
import mazelib.browser.jobs

for name in ("auditing", "exercises", "figures", "gym", "objectives", "worlds"):
    assert f"mazelib.{name}" not in sys.modules, name
assert set(ml.__all__) <= set(dir(ml))
assert not hasattr(ml, "no_such_name")
from mazelib import *
from mazelib.auditing.estimators import audit as expected
assert audit is ml.audit is expected and LQR is ml.worlds.lqr.LQR
assert set(ml.__all__) <= set(globals())
"""


def test_public_names_load_on_first_use():
    subprocess.run([sys.executable, "-c", CODE], check=True)
