import runpy

import numba
import pytest

SOURCE = "from facesieve.core.kernel import kernel\n@kernel\ndef twice(x):\n    return 2 * x\n"


@pytest.mark.parametrize("can_write_home", [True, False])
def test_a_kernel_runs_from_a_read_only_install(can_write_home, tmp_path, home, monkeypatch):
    (tmp_path / "method.py").write_text(SOURCE)
    (blocked := tmp_path / "__pycache__").touch()  # a file, so that not even root can write in it
    for name in ("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", *["FACESIEVE_HOME"][can_write_home:]):
        monkeypatch.setenv(name, str(blocked))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    assert runpy.run_path(str(tmp_path / "method.py"))["twice"](4) == 8
    assert bool(list(home.rglob("*.nbi"))) == can_write_home
