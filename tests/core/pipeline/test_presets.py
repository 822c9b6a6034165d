import math
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from facesieve import FacesieveError, Measurement, Preset, load_preset, save_preset
from facesieve.core.imaging.segmentation import SegmentationSettings
from facesieve.core.pipeline.plan import Plan, with_everything
from facesieve.core.pipeline.preset import Merging
from facesieve.core.pipeline.preset_file import parse_preset, shipped_presets
from facesieve.core.pipeline.registry import registry


@pytest.mark.parametrize("name", shipped_presets())
def test_shipped_presets_survive_saving(name, tmp_path):
    save_preset(load_preset(name), tmp_path / "saved.toml")
    assert load_preset(tmp_path / "saved.toml") == load_preset(name)
    assert load_preset(name).enabled_detectors


def test_every_kind_of_setting_survives_saving(tmp_path):
    preset = (
        Preset(merging=Merging(25, "px", False), eyes="fixed", guided=True)
        .with_detector("vj", enabled=True, threshold=7, poses=True, fallback=True)
        .with_detector("sfd", threshold=0.25, file=tmp_path / "models" / "顔.npz")
        .with_limits("size", "width", low=-math.inf)
        .with_limits("seg", "share", high=0.9)
    )
    backwards = dict(reversed(preset.filters.items()))
    preset = replace(preset, filters=backwards, segmentation=SegmentationSettings(None, 2, 0.1))
    save_preset(preset, tmp_path / "saved.toml")
    loaded = load_preset(tmp_path / "saved.toml")
    assert (loaded, list(loaded.filters)) == (preset, list(backwards))
    assert str(tmp_path) not in (tmp_path / "saved.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "no settings"),
        ("# [detectors.vj]\n", "no settings"),
        ("colour = 1", "Unknown key 'colour'"),
        ("[filters.size]\nwidht_min = 0.1", "filters.size.widht_min"),
        ("[filters.sizes]", "Unknown filter 'sizes'"),
        ("[detectors.vj]\nthreshold = 900", "detectors.vj.threshold = 900 must be from 1 to 30"),
        ("[detectors.vj]\nthreshold = nan", "detectors.vj.threshold"),
        ("[detectors.vj]\nposes = 1", "must be false or true"),
        ("[filters.seg]\nshare_min = '0.4'", "must be a number"),
        ("[filters.size]\nwidth_min = 0.5", "is above width_max"),
        ("[segmentation]\nlambda = -1", "segmentation.lambda"),
        ("format_version = 3", "newer Facesieve"),
        ("[merging", "line 1|end of document"),
    ],
)
def test_a_mistake_is_named(text, named, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(FacesieveError, match=rf"mine\.toml.*({named})"):
        load_preset(tmp_path / "mine.toml")


def test_a_preset_of_format_1_opens():
    preset = load_preset(Path(__file__).parents[2] / "fixtures" / "preset_v1.toml")
    assert preset.enabled_detectors == ["sfd", "vj"]
    assert (preset.detectors["vj"].threshold, preset.detectors["vj"].poses) == (4, True)
    assert preset.enabled_filters == ["seg", "size"]
    assert preset.filters["size"].limits == {"width": (0.1, 0.3), "height": (-math.inf, 0.35)}
    assert (preset.merging, preset.segmentation.weight) == (Merging(30, "px"), None)


def test_only_settings_that_change_a_measurement_change_the_plan():
    preset = Preset().with_only_detectors(["vj"]).with_only_filters(["size", "seg"])
    plan = Plan.of(preset)
    dragged = preset.with_detector("vj", threshold=9).with_limits("seg", "share", low=0.1)
    assert Plan.of(dragged).key == plan.key
    assert plan.covers(Plan.of(preset.with_filter("seg", enabled=False)))
    assert not plan.covers(Plan.of(preset.with_poses()))
    other = Plan.of(replace(preset, segmentation=SegmentationSettings(weight=1)))
    assert (other.scans, other.filter_passes[0]) == (plan.scans, plan.filter_passes[0])
    assert other.filter_passes[1] != plan.filter_passes[1]


def test_a_users_own_scores_may_be_on_any_scale(tmp_path):
    (tmp_path / "mine.toml").write_text("[detectors.csv]\nthreshold = -40")
    (scan,) = Plan.of(preset := load_preset(tmp_path / "mine.toml")).scans
    assert (preset.detectors["csv"].threshold, scan.search.floor) == (-40, float("-inf"))


@pytest.mark.parametrize("text", ["[detectors.csv]", "format_version = 1\n[detectors.net]"])
def test_no_preset_drops_negative_scores_unless_it_says_so(text, tmp_path):
    setting = parse_preset(text, source=tmp_path / "mine.toml").detectors["csv"]
    assert setting.threshold == setting.floor == -math.inf


def test_measuring_everything_keeps_what_a_low_floor_found(tmp_path):
    preset = Preset().with_detector("csv", enabled=True, floor=-40, file=tmp_path / "found.csv")
    assert Plan.of(with_everything(preset, detectors=True)).covers(Plan.of(preset))


def test_format_1_keeps_the_defaults_of_its_day(tmp_path, monkeypatch):
    size = registry().filters["size"]
    changed = [replace(measurement, low=0.2) for measurement in size.measurements]
    added = Measurement("girth", "Girth", "m", (0, 1), high=0.5)
    monkeypatch.setitem(registry().filters, "size", replace(size, measurements=(*changed, added)))
    monkeypatch.setitem(
        registry().detectors, "vj", replace(registry().detectors["vj"], threshold=9)
    )
    for version, width, girth, threshold in [(1, 0.075, math.inf, 2), (2, 0.2, 0.5, 9)]:
        text = f"format_version = {version}\n[detectors.vj]\n[filters.size]"
        preset = parse_preset(text, source=tmp_path / "mine.toml")
        limits = preset.filters["size"].limits
        assert (limits["width"].low, limits["girth"].high) == (width, girth)
        assert preset.detectors["vj"].threshold == threshold
        assert (preset.enabled_detectors, preset.enabled_filters) == (["vj"], ["size"])


@pytest.mark.parametrize(
    ("detector", "eyes"), [("csv", "refined"), ("yunet", "refined"), ("vj", "auto")]
)
def test_format_1_still_refines_the_eyes_that_it_refined(detector, eyes, tmp_path):
    text = f'format_version = 1\neyes = "refined"\n[detectors.{detector}]'
    assert parse_preset(text, source=tmp_path / "mine.toml").eyes == eyes


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda p: p.with_detector("vj", threshold=-3), "vj.threshold = -3 must be from 1 to 30"),
        (lambda p: p.with_detector("vj", threshold="3"), "must be a number"),
        (lambda p: p.with_detector("vj", treshold=3), "Unknown setting 'treshold'"),
        (lambda p: p.with_detector("net", poses=True), "no poses"),
        (lambda p: p.with_limits("size", "width", low=0.4), "is above width_max"),
        (lambda p: p.with_limits("size", "width", low=math.nan), "width_min"),
        (lambda p: p.with_filter("size", enabled="yes"), "false or true"),
        (lambda p: replace(p, eyes="mine"), "'auto' or 'refined'"),
        (lambda p: replace(p, merging=Merging(30)), "merging.radius"),
        (lambda p: replace(p, segmentation=SegmentationSettings(bandwidth=0)), "bandwidth"),
    ],
)
def test_python_is_checked_like_a_file(change, named):
    with pytest.raises(FacesieveError, match=named):
        change(Preset())


def test_numpy_numbers_and_paths_as_text_are_taken(tmp_path):
    preset = Preset().with_detector("vj", threshold=np.float32(3), file=str(tmp_path / "a.xml"))
    assert preset == Preset().with_detector("vj", threshold=3, file=tmp_path / "a.xml")


@pytest.mark.parametrize(
    "text",
    [
        *("#" * 10_000_001, "a." * 20_000 + "a = 1", "a = " + "[" * 9000, "a = " + "9" * 8000),
        *("".join(f"[a{n}]\n" for n in range(20_001)), "a = [" + "1," * 10**6 + "1,]"),
    ],
    ids=len,
)
def test_a_preset_past_its_limits_is_refused_by_name(text, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(FacesieveError, match=r"mine\.toml.*(limit|nested)"):
        load_preset(tmp_path / "mine.toml")


def test_a_saved_preset_takes_its_own_models_along(tmp_path):
    for name in ("work/net.npz", "work/other/net.npz", "work/found.csv", "send/beside.npz"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    models = {"net": "work/net.npz", "eyes": "work/other/net.npz", "learned": "send/beside.npz"}
    files = {name: tmp_path / file for name, file in (models | {"csv": "work/found.csv"}).items()}
    for _ in range(2):
        save_preset(Preset().with_files(files), str(tmp_path / "send" / "tuned.toml"))
    received = (tmp_path / "send").rename(tmp_path / "received")
    shutil.rmtree(tmp_path / "work")
    own = load_preset(received / "tuned.toml").own_files
    assert {name: own[name].read_text() for name in models} == models
    assert own["csv"] == files["csv"] and len(list((received / "tuned.models").iterdir())) == 2


@pytest.mark.parametrize("name", ["sfd", "size"])
def test_a_file_that_nothing_would_read_is_refused(name):
    with pytest.raises(FacesieveError, match="no file"):
        load_preset(files={name: "mine.npz"})
