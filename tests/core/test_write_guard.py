import os

import pytest

from facesieve.core.files import WouldOverwrite, WriteGuard, replacing
from facesieve.core.folders import user_folder


def written(path, text="ours"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as temporary:
        temporary.write_text(text)
    return path


def test_an_input_is_refused_under_any_name(tmp_path):
    preset = written(tmp_path / "presets/mine.toml")
    os.link(preset, tmp_path / "hard.h5")
    (tmp_path / "soft.h5").symlink_to(preset)
    for given in (preset, str(preset), lambda: [preset]):
        for name in ("presets/../presets/mine.toml", "hard.h5", "soft.h5"):
            with pytest.raises(WouldOverwrite, match="is one of the files being read"):
                WriteGuard(None, given).check(None, tmp_path / name)
    with pytest.raises(WouldOverwrite):
        WriteGuard(preset.parent).check(preset)
    WriteGuard(preset, overwrite=True).check(preset)


def test_inputs_are_not_listed_for_a_new_file(tmp_path):
    listings = []
    WriteGuard(lambda: listings.append(1) or []).check(tmp_path / "new.csv")
    assert not listings


@pytest.mark.parametrize(
    "name", ["Labels.csv", "0.eye", "a.bag.facesieve-labels/backups/1.h5", "facesieve-labels/x"]
)
def test_a_recordings_own_labels_are_refused_even_if_we_wrote_them(tmp_path, name):
    (tmp_path / "0.pgm").touch()
    with pytest.raises(WouldOverwrite, match="own labels"):
        WriteGuard().check(written(tmp_path / name))


@pytest.mark.parametrize("name", ["0.json", "0.txt", "faces.XML", "faces.csv", "0.eye"])
def test_an_earlier_export_is_replaced_until_someone_works_on_it(tmp_path, name):
    WriteGuard().check(path := written(tmp_path / name))
    path.write_text("ours, and a chair")
    with pytest.raises(WouldOverwrite, match="annotations"):
        WriteGuard().check(path)


def test_a_huge_file_is_refused_without_being_read(tmp_path, monkeypatch):
    os.truncate(path := written(tmp_path / "faces.csv"), 2**31 + 1)
    monkeypatch.delattr("hashlib.file_digest")
    with pytest.raises(WouldOverwrite, match="annotations"):
        WriteGuard().check(path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes")
def test_a_pipe_in_place_of_the_list_of_written_files_holds_nothing_up(tmp_path):
    (cache := user_folder("cache")).mkdir(parents=True, exist_ok=True)
    (cache / "written-files").unlink(missing_ok=True)
    os.mkfifo(cache / "written-files")
    WriteGuard().check(written(tmp_path / "faces.csv"))
    assert (cache / "written-files").is_file()
