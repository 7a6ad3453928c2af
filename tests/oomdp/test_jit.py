"""The cache of compiled code."""

import os
import subprocess
import sys

CALLEE = """from oomdp.core.jit import compiled
from oomdp_toy.numbers import STEP

@compiled
def callee():
    return STEP + {}
"""
CALLER = """from oomdp.core.jit import compiled
from oomdp_toy import callee as module

@compiled
def caller():
    return module.callee()
"""


def write(folder, step, extra):
    (package := folder / "oomdp_toy").mkdir(exist_ok=True)
    (package / "numbers.py").write_text(f"STEP = {step}\n")
    (package / "callee.py").write_text(CALLEE.format(extra))
    if not (package / "caller.py").exists():
        (package / "caller.py").write_text(CALLER)
        (package / "__init__.py").touch()


def call(folder, **variables):
    """The caller's result in a new process, and whether it came from the cache."""
    code = "from oomdp_toy.caller import caller as f; print(f(), len(f.stats.cache_hits))"
    env = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    command = [sys.executable, "-B", "-c", code]
    printed = subprocess.check_output(command, cwd=folder, env=env | variables, text=True)
    return tuple(map(int, printed.split()))


def test_a_caller_runs_the_new_code_and_constants_of_other_files(tmp_path):
    write(tmp_path, 1, 0)
    assert [call(tmp_path), call(tmp_path)] == [(1, 0), (1, 1)]
    write(tmp_path, 1, 10)
    assert call(tmp_path) == (11, 0)
    write(tmp_path, 2, 10)
    assert call(tmp_path) == (12, 0)


def test_code_runs_where_no_cache_can_be_written(tmp_path):
    write(tmp_path, 1, 0)
    (tmp_path / "oomdp_toy" / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert call(tmp_path, HOME=str(tmp_path / "home")) == (1, 0)
