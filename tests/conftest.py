import os

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the settings, cache or label stores of the user or of another test."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("FACESIEVE_HOME", str(folder))
    return folder
