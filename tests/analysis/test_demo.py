import pytest

import facesieve
from facesieve.analysis.demo import FRAMES, PRESET_NAME, demo_folder


def test_the_demo_keeps_its_people_and_gives_each_filter_something_to_reject():
    folder = demo_folder()
    decoys = facesieve.open_dataset(folder, facesieve.OpenOptions(stop=FRAMES))
    result = facesieve.run(decoys, folder / PRESET_NAME, workers=0)
    assert (result.totals.checked, result.totals.dr, result.totals.false_positives) == (5, 1, 0)
    idle = [name for name in result.preset.filters if not result.judgement.rejected_by(name).any()]
    assert idle == []

    walk = facesieve.open_dataset(folder, facesieve.OpenOptions(start=FRAMES))
    found = facesieve.run(walk, facesieve.Preset().with_only_detectors(["net"]), workers=0).table(
        "candidates"
    )
    assert len(set(found["track"][found["kept"]])) == 3


def test_a_home_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("FACESIEVE_HOME", str(tmp_path / "a file"))
    with pytest.raises(facesieve.FacesieveError, match=r"Cannot write .*synthetic demo"):
        demo_folder()
