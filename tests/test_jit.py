import os
import subprocess
import sys

CALLEE = "from hxdsl.jit import kernel\n\n@kernel()\ndef inner():\n    return {}\n"
CALLER = """
from hxdsl.jit import kernel
from callee import inner

@kernel()
def outer():
    return inner()

print(outer(), "cached" if outer.stats.cache_hits else "compiled")
"""


def test_a_cached_kernel_follows_an_edit_to_one_that_it_calls(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "caller.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    assert [run(), run()] == ["1 compiled", "1 cached"]
    (tmp_path / "callee.py").write_text(CALLEE.format(22))
    assert run() == "22 compiled"
