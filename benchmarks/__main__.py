"""Run each benchmark in a process of its own, with one thread for linear algebra."""

import compileall
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

# As pip leaves an installed package. Without byte code, start-up takes over twice as long.
for folder in (sysconfig.get_path("purelib"), Path(__file__).parents[1]):
    compileall.compile_dir(folder, quiet=2)

names = sys.argv[1:] or sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
for name in names:
    print(f"\n## {name}\n", flush=True)
    command = [sys.executable, "-m", f"benchmarks.{name}"]
    subprocess.run(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, check=True)
