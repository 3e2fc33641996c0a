import subprocess
import sys

SCRIPT = """
import sys
from numba.core.dispatcher import Dispatcher
from hxdsl.verifier.warm_up import warm_up
warm_up()
print(*{"highspy", "torch", "onnx"} & set(sys.modules))
for name, module in list(sys.modules.items()):
    for kernel in vars(module).values() if name.startswith("hxdsl.verifier") else ():
        if isinstance(kernel, Dispatcher) and not kernel.targetoptions.get("no_cpython_wrapper"):
            print(kernel.__name__, len(kernel.signatures))
"""


def test_warming_up_loads_each_kernel_once_and_nothing_heavy():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    heavy, *kernels = run.stdout.splitlines()
    assert heavy == ""
    assert kernels and [line for line in kernels if not line.endswith(" 1")] == []
