import json
import sys

import pytest

import facesieve
from facesieve.cli.main import main


@pytest.fixture
def tune(monkeypatch, capsys, synthetic, tmp_path):
    """Runs the command in this process: its exit code, output and errors."""
    monkeypatch.setattr("facesieve.analysis.workers.usable_cores", lambda: 1)

    def run(*arguments):
        start = [
            "facesieve",
            "tune",
            synthetic,
            "-o",
            tmp_path / "tuned.toml",
            "--detectors",
            "net",
        ]
        monkeypatch.setattr(sys, "argv", list(map(str, [*start, *arguments])))
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_the_written_preset_gives_the_printed_figures(tune, synthetic, tmp_path):
    start = tmp_path / "loose.toml"
    start.write_text("[filters.size]\nwidth_max = 5\nheight_max = 5\n")
    code, printed, errors = tune("--preset", start, "--lock", "net,size.height_max", "--json")
    figures = json.loads(printed)
    totals = facesieve.run(synthetic, tmp_path / "tuned.toml", workers=0).totals
    assert code == 0 and "Too few labels" in errors
    assert figures["tuned"] == {"dr": totals.dr, "false_positives": totals.false_positives}
    assert totals.false_positives < figures["before"]["false_positives"]
    assert "size.width_max" in figures["changed"] and "size.height_max" not in figures["changed"]
    assert figures["held_out"]["dr"]["low"] < figures["held_out"]["dr"]["value"]
    assert "Held out (95% interval)" in tune("--preset", start)[1]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("--labels", "none"), "needs checked frames"),
        (("--lock", "sise"), "'sise'"),
        (("--loss", "80"), "from 0 to 50"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(tune, tmp_path, arguments, named):
    code, printed, errors = tune(*arguments)
    assert (code, printed) == (2, "") and named in errors
    assert not (tmp_path / "tuned.toml").exists()


def test_it_does_not_replace_the_labels(tune, synthetic):
    labels = (synthetic / "labels.csv").read_bytes()
    assert tune("-o", synthetic / "labels.csv")[0] == 2
    assert (synthetic / "labels.csv").read_bytes() == labels
