import os
import subprocess
import sys
from pathlib import Path

import pytest

from facesieve.core.files import replacing_together
from support import command

SCRIPT = """
import signal, sys, time
from pathlib import Path
from facesieve.cli import interrupts
from facesieve.core.files import replacing

class Swallowing:
    def __del__(self):
        signal.raise_signal(int(sys.argv[1]))

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
interrupts.LONGEST_CLEAN_UP_SECONDS = 300
with interrupts.interruptible(), replacing(Path("out.h5")):
    try:
        Swallowing()
        while True:
            time.sleep(0.01)
    finally:
        time.sleep(0.2)
        print("cleaned up")
"""


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize(("number", "code"), [(1, 129), (2, 130), (15, 143)])
def test_a_signal_that_lands_in_a_finaliser_still_ends_the_command(number, code, tmp_path):
    line = [sys.executable, "-c", SCRIPT, str(number)]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (code, "cleaned up\n", "")
    assert list(tmp_path.iterdir()) == []


LONG_CALL = """
import hashlib, os, threading
from pathlib import Path
from facesieve.cli import interrupts
from facesieve.core.files import replacing

interrupts.LONGEST_CLEAN_UP_SECONDS = 0.1
with interrupts.interruptible(), replacing(Path("model.npz")):
    threading.Timer(0.2, os.kill, (os.getpid(), 15)).start()
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
"""


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_a_signal_does_not_wait_for_a_long_call_into_a_library(tmp_path):
    done = subprocess.run([sys.executable, "-c", LONG_CALL], cwd=tmp_path, timeout=200)
    assert done.returncode == 143
    assert list(tmp_path.iterdir()) == []


def test_an_export_that_is_stopped_as_its_files_move_into_place_is_whole(tmp_path, monkeypatch):
    replace, calls = Path.replace, iter(range(9))

    def stopped(file, target):
        if next(calls) == 1:
            raise KeyboardInterrupt
        return replace(file, target)

    monkeypatch.setattr(Path, "replace", stopped)
    with pytest.raises(KeyboardInterrupt), replacing_together(tmp_path / "out") as stage:
        for name in "abc":
            (stage / name).touch()
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["a", "b", "c"]


EARLY_CTRL_C = """
import signal
from facesieve.cli import display

signal.signal(signal.SIGINT, signal.default_int_handler)
display._require_display = lambda: signal.raise_signal(signal.SIGINT)
display.open_window(None)
"""


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_while_the_window_starts_ends_it_without_a_word():
    done = subprocess.run([sys.executable, "-c", EARLY_CTRL_C], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (-2, "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_behind_standard_output_is_a_failed_write():
    with Path("/dev/full").open("w") as full:
        line = [sys.executable, "-m", "facesieve", "--help"]
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: [Errno 28] No space left on device\n")


@pytest.mark.skipif(os.name == "nt", reason="closes a POSIX descriptor")
def test_a_command_needs_no_standard_error(synthetic, tmp_path):
    done = command("extract", synthetic, tmp_path / "out", preexec_fn=lambda: os.close(2))
    assert done.returncode == 0 and "Wrote 3 frames" in done.stdout
