"""Makes `import ensue` find the checkout's package, and the library beside the command."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

import harness
from harness import ROOT

LIBRARY = Path(harness.COMMAND).with_name("libensue.so")

# An interpreter that was built without the sanitizers cannot load a library that has them.
IS_SANITIZED = harness.is_sanitized(LIBRARY)
needs_library = unittest.skipIf(IS_SANITIZED, "the library is sanitized")

os.environ["ENSUE_LIBRARY"] = str(LIBRARY)
os.environ["PYTHONPATH"] = str(ROOT / "python")
sys.path.insert(0, str(ROOT / "python"))
ensue = None if IS_SANITIZED else __import__("ensue")


def python(program):
    """What a program prints, in a process of its own."""
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          timeout=harness.HANG_SECONDS)
    return done.stdout
