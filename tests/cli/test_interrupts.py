import os
import subprocess
import sys

import pytest

SCRIPT = """
import signal, sys, time
from pathlib import Path
from facesieve.cli.interrupts import interruptible
from facesieve.core.files import replacing

class Swallowing:
    def __del__(self):
        signal.raise_signal(int(sys.argv[1]))

signal.signal(signal.SIGINT, signal.default_int_handler)
with interruptible(), replacing(Path("out.h5")):
    try:
        Swallowing()
        while True:
            time.sleep(0.01)
    finally:
        time.sleep(0.2)
        print("cleaned up")
"""


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize(("number", "code"), [(2, 130), (15, 143)])
def test_a_signal_that_lands_in_a_finaliser_still_ends_the_command(number, code, tmp_path):
    line = [sys.executable, "-c", SCRIPT, str(number)]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (code, "cleaned up\n", "")
    assert list(tmp_path.iterdir()) == []
