"""Links that loop, pipes as outputs, deep folders, and names in another code page."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from label_support import labelled, make_pictures, open_labels, set_writable, with_faces

import facesieve
from facesieve.cli.commands import run_command
from facesieve.core.errors import FacesieveError
from facesieve.core.model_files import file_hash, shipped_model
from facesieve.core.pipeline.preset_models import with_models_beside
from facesieve.datasets.labels.formats.catalogue import read_labels

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems lack some of these")

LATIN = "caf\udce9"  # as Python reads the name that an old Windows wrote


@pytest.fixture(autouse=True)
def in_folder(synthetic, monkeypatch):
    monkeypatch.chdir(synthetic.parent)


def succeed(line):
    with pytest.raises(SystemExit, match=r"^0$"):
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


@pytest.mark.parametrize(
    "line",
    [
        "run recording -o pipe --overwrite",
        "tune recording -o pipe",
        "convert recording pipe --to csv --overwrite",
    ],
)
def test_a_pipe_is_never_replaced(line, monkeypatch):
    monkeypatch.setattr("facesieve.cli.options.run_with_progress", None)  # it is refused before
    os.mkfifo("pipe")
    with pytest.raises(FacesieveError, match="pipe: it is a pipe or a device"):
        run_command(line.split())
    with pytest.raises(FacesieveError, match="pipe: it is a pipe or a device"):
        facesieve.save_preset(facesieve.Preset(), "pipe")
    assert Path("pipe").is_fifo() and not any(Path().glob(".*"))


def test_standard_output_that_goes_to_a_file_is_not_replaced(monkeypatch):
    Path("dev").mkdir()
    Path("redirected").touch()
    Path("dev/stdout").symlink_to("../redirected")
    monkeypatch.setattr("facesieve.core.files._DEVICES", Path("dev").absolute(), raising=False)
    with pytest.raises(FacesieveError, match="a pipe or a device"):
        run_command(["convert", "recording", "dev/stdout", "--to", "csv"])
    assert Path("dev/stdout").is_symlink()


@pytest.mark.parametrize("name", [LATIN, "cafe\u0301"])  # the second as macOS spells it
def test_a_folder_has_the_labels_of_the_store_above_it_whatever_its_name(name):
    make_pictures(Path("outer", name))
    options = facesieve.OpenOptions(colour="*/*.png")
    with open_labels("outer", options) as labels:
        labels.edit({1: with_faces(10)}, "Label")
    with open_labels(Path("outer", name)) as labels:
        assert list(labels.all()) == [1]


def test_labels_come_home_to_a_folder_whose_name_is_not_utf8():
    set_writable(folder := make_pictures(Path(LATIN)), False)
    labelled(folder, {0: with_faces(10)})
    set_writable(folder, True)
    labelled(folder, {1: with_faces(20)})
    with open_labels(folder) as labels:
        assert sorted(labels.all()) == [0, 1]


def test_an_export_takes_along_a_model_whose_name_is_not_utf8():
    shutil.copyfile(shipped_model("head"), model := Path(f"{LATIN}.npz"))
    succeed(f"run recording -o out.h5 --stop 1 --workers 1 --model head={model}")
    assert facesieve.load_preset("out.h5").own_files["head"].read_bytes() == model.read_bytes()


def test_settings_that_cannot_hold_a_name_say_which():
    shutil.copyfile("recording/intrinsic.json", f"{LATIN}.json")
    with pytest.raises(FacesieveError, match=rf"{LATIN}\.json.* not UTF-8"):
        run_command(["info", "recording", "--camera", f"{LATIN}.json", "--save"])
    preset = facesieve.load_preset(files={"head": f"{LATIN}.npz"})
    with pytest.raises(FacesieveError, match=rf"{LATIN}\.npz.* not UTF-8"):
        facesieve.save_preset(preset, "mine.toml")


@pytest.fixture
def deep():
    """Deeper than Python recurses, which before 3.12 its own walks and `rmtree` do."""
    folders = [Path("recording", *"x" * level) for level in range(1, 1100)]
    for folder in folders:
        folder.mkdir()
    yield folders[0]
    for folder in reversed(folders):
        folder.rmdir()


def test_very_deep_folders_cost_only_themselves(deep):
    Path(deep, "0.txt").write_text("0 0.5 0.5 0.2 0.2")
    try:
        succeed("convert recording out.csv")
        succeed("info recording --turn 180 --save")
        assert file_hash(deep)
        assert "Passed over 1 other file: 'x/x/x" in " ".join(read_labels(deep).remarks)
    finally:
        Path(deep, "0.txt").unlink()
