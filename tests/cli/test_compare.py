"""`facesieve compare` and `facesieve refit`."""

import json
import shutil
import sys
from contextlib import closing
from dataclasses import replace

import h5py
import pytest

import facesieve
from facesieve import FacesieveError, Preset
from facesieve.cli.main import main

LOOSE = Preset().with_only_detectors(["net"])
STRICT = LOOSE.with_only_filters(["size"]).with_limits("size", "width", high=0.1)


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr("facesieve.analysis.workers.usable_cores", lambda: 1)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["facesieve", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def analysed(folder, preset, **options):
    return facesieve.run(
        facesieve.open_dataset(folder, facesieve.OpenOptions(**options)), preset, workers=0
    )


def edited(folder, change):
    with closing(facesieve.DatasetLabels(facesieve.open_dataset(folder))) as labels:
        labels.edit({i: change(i, own) for i, own in labels.all().items()}, "Edit")


def test_two_exports_give_the_figures_of_their_runs(command, synthetic, tmp_path):
    loose, strict = analysed(synthetic, LOOSE), analysed(synthetic, STRICT)
    loose.export(tmp_path / "a.h5")
    strict.export(tmp_path / "b.h5")
    code, printed, _ = command("compare", "a.h5", "b.h5", "--json")
    figures = json.loads(printed)
    for name, result in (("first", loose), ("second", strict)):
        assert figures[name] == {key: getattr(result.totals, key) for key in figures[name]}
    assert (code, len(figures["faces_lost"]), figures["faces_gained"]) == (0, 6, [])
    removed = loose.totals.false_positives - strict.totals.false_positives
    assert len(figures["false_positives_removed"]) == removed > 0
    assert figures["dr_change"]["value"] == -1 and ["off", "on"] in figures["settings"].values()
    assert "Faces lost:\n  color/synthetic_0.jpg at x" in command("compare", "a.h5", "b.h5")[1]
    assert facesieve.compare(loose, str(tmp_path / "b.h5")).after == strict.totals


def test_the_export_of_several_detectors_keeps_their_ranking(synthetic, tmp_path):
    result = analysed(synthetic, Preset().with_only_detectors(["net", "vj"]))
    result.export(tmp_path / "a.h5")
    result.export(tmp_path / "a.json")
    assert facesieve.compare(tmp_path / "a.h5", tmp_path / "a.h5").after == result.totals
    scores = [entry["score"] for entry in json.loads((tmp_path / "a.json").read_text())]
    assert scores == pytest.approx(result.judgement.matching.scores) and max(scores) <= 1


def test_only_frames_of_both_count_and_by_the_same_labels(synthetic):
    first = analysed(synthetic, LOOSE, start=1)
    edited(synthetic, lambda i, own: replace(own, faces=own.faces[: 1 if i == 2 else 2]))
    found = facesieve.compare(first, analysed(synthetic, LOOSE))
    assert found.before == found.after and (found.after.checked, found.after.faces) == (2, 3)
    assert [caveat.split()[0] for caveat in found.caveats] == ["The", "Partial:"]


def test_what_cannot_be_compared_is_named(command, synthetic, tmp_path):
    first = analysed(synthetic, LOOSE)
    first.export(tmp_path / "a.h5")
    (tmp_path / "text.h5").write_text("hello")
    for other in ("absent.h5", "text.h5"):
        code, printed, errors = command("compare", "a.h5", other)
        assert (code, printed) == (2, "") and other in errors
    with pytest.raises(FacesieveError, match="none of these frames"):
        facesieve.compare(analysed(synthetic, LOOSE, stop=1), analysed(synthetic, LOOSE, start=1))
    other = shutil.copytree(synthetic, tmp_path / "other")
    moved = facesieve.Face(facesieve.Box(1, 1, 20, 20))
    edited(other, lambda _, own: replace(own, faces=(moved,)))
    with pytest.raises(FacesieveError, match="different recordings"):
        facesieve.compare(first, analysed(other, LOOSE))


def test_a_run_without_labels_of_another_recording_is_pointed_out(synthetic, tmp_path):
    other = facesieve.run(
        shutil.copytree(synthetic, tmp_path / "other"), LOOSE, labels="none", workers=0
    )
    (caveat,) = facesieve.compare(other, analysed(synthetic, LOOSE)).caveats
    assert f"named 'other' and '{synthetic.name}'" in caveat


def test_a_refit_is_written_and_run_marks_its_frames(command, synthetic):
    methods = "--detectors", "net", "--filters", "learned"
    code, printed, _ = command("refit", synthetic, "-o", "mine.npz", *methods)
    assert code == 0 and "--model learned=mine.npz" in printed
    run = "run", synthetic, "-o", "out.h5", *methods, "--model", "learned=mine.npz"
    assert "were fitted on 3 of the 3 scored frames" in command(*run)[1]
    assert json.loads(command(*run, "--json")[1])["fitted_frames"] == 3
    code, _, errors = command("refit", synthetic, "-o", "x.npz", "--filter", "size")
    assert code == 2 and "learned" in errors


def test_an_export_whose_rows_were_all_filtered_out_is_named(synthetic, tmp_path):
    (result := analysed(synthetic, LOOSE, stop=1)).export(path := tmp_path / "empty.h5")
    with h5py.File(path, "r+") as file:
        for name in ("frames", "labels", "candidates"):
            file[name] = file.pop(name)[:0]
    with pytest.raises(FacesieveError, match=r"empty\.h5 holds no frames"):
        facesieve.compare(result, path)
