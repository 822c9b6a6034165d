"""Links that loop, pipes as outputs, deep folders, and names in another code page."""

import sys
from pathlib import Path

import pytest

import facesieve
from facesieve.cli.commands import run_command
from facesieve.core.errors import FacesieveError
from facesieve.core.pipeline.preset_models import with_models_beside

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems lack some of these")

LATIN = "caf\udce9"  # as Python reads the name that an old Windows wrote


@pytest.fixture(autouse=True)
def in_folder(synthetic, monkeypatch):
    monkeypatch.chdir(synthetic.parent)


def succeed(line):
    with pytest.raises(SystemExit, match="0"):
        run_command(line.split())


@pytest.mark.parametrize(
    "line",
    [
        "convert loop out.csv --dataset recording",
        "convert recording/labels.csv out.csv --dataset loop",
        "extract recording loop",
        "run recording -o out.h5 --detectors csv --model csv=loop",
        "run loop -o loop",
    ],
)
def test_a_link_that_loops_is_named(line):
    Path("loop").symlink_to("loop")
    with pytest.raises(FacesieveError, match="loop"):
        run_command(line.split())


def test_a_preset_is_saved_in_spite_of_links_that_loop():
    Path("loop").symlink_to("loop")
    preset = facesieve.load_preset(files={"head": "loop"})
    assert with_models_beside(preset, Path("loop")) == preset
    facesieve.save_preset(preset, "loop")
