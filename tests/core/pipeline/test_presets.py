import math
from dataclasses import replace
from pathlib import Path

import pytest

from facesieve import FacesieveError, Preset, load_preset, save_preset
from facesieve.core.imaging.segmentation import SegmentationSettings
from facesieve.core.pipeline.plan import Plan, with_everything
from facesieve.core.pipeline.preset import Merging
from facesieve.core.pipeline.preset_file import shipped_presets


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
        ("format_version = 2", "newer Facesieve"),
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
    (scan,) = Plan.of(load_preset(tmp_path / "mine.toml")).scans
    assert scan.search.floor == -40


def test_measuring_everything_keeps_what_a_low_floor_found(tmp_path):
    preset = Preset().with_detector("csv", enabled=True, floor=-40, file=tmp_path / "found.csv")
    assert Plan.of(with_everything(preset, detectors=True)).covers(Plan.of(preset))
