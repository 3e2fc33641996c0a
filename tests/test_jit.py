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


KERNEL = """
import sys
from hxdsl import jit

__name__ = "hxdsl.sample"  # only our own kernels are announced
sys.modules[__name__] = sys.modules["__main__"]

@jit.kernel()
def twice(x):
    return 2 * x

print(twice(21), "cached" if twice.stats.cache_hits else "compiled")
"""


def start(folder):
    """Files stand where the usual cache folders would be, which stops even root."""
    for name in ("__pycache__", "home"):
        (folder / name).touch()
    (folder / "temp").mkdir(0o700, exist_ok=True)
    if not (folder / "sample.py").exists():
        (folder / "sample.py").write_text(KERNEL)
    unset = ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"HOME": str(folder / "home"), "TMPDIR": str(folder / "temp")}
    command, pipe = [sys.executable, "-B", "sample.py"], subprocess.PIPE
    return subprocess.Popen(
        command, cwd=folder, env=environment, stdout=pipe, stderr=pipe, text=True
    )


def test_a_read_only_install_caches_in_a_private_folder(tmp_path):
    for out, err in [run.communicate() for run in (start(tmp_path), start(tmp_path))]:
        assert out == "42 cached\n" or (out == "42 compiled\n" and "later runs reuse them" in err)
    assert start(tmp_path).communicate() == ("42 cached\n", "")
    [private] = (tmp_path / "temp").iterdir()
    private.chmod(0o777)  # others could now have written the pickle
    out, err = start(tmp_path).communicate()
    assert out == "42 compiled\n" and "every run" in err and "later runs" not in err
