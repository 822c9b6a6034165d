"""A damaged file is named as such, and a bug of ours is not."""

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from facesieve import FacesieveError, load_preset, open_dataset
from facesieve.datasets.files.hdf5_files import open_hdf5
from facesieve.datasets.files.matlab import reading_mat
from facesieve.datasets.files.pictures import read_depth
from facesieve.datasets.files.reading import reading
from support import FIXTURES

EXPORT = FIXTURES / "export_v1.h5"
BUGS = [KeyError, IndexError, TypeError, AttributeError, RuntimeError, UnboundLocalError]


@pytest.mark.parametrize("bug", BUGS)
def test_our_own_bug_is_not_called_a_damaged_file(bug, tmp_path, monkeypatch):
    def fail(*_):
        raise bug("ours")

    savemat(mat := tmp_path / "a.mat", {"a": 1})
    for reader in (reading("a.png"), open_hdf5(EXPORT), reading_mat(mat)):
        with pytest.raises(bug), reader:
            fail()
    monkeypatch.setattr("facesieve.core.pipeline.preset_file.with_exported_models", fail)
    with pytest.raises(bug):
        load_preset(EXPORT)


def test_the_same_kind_of_error_from_the_library_names_the_file():
    with pytest.raises(FacesieveError, match=r"export_v1\.h5"), open_hdf5(EXPORT) as file:
        file["absent"]


@pytest.mark.parametrize("models", ["[1]", "{", 3, '{"net": "0"}'])
def test_an_export_with_odd_models_is_named(models, tmp_path):
    with h5py.File(path := tmp_path / "odd.h5", "w") as file:
        file.attrs.update(preset="[detectors.net]", models=models)
        file.create_group("models/net")
    with pytest.raises(FacesieveError, match=r"Cannot read .*odd\.h5"):
        load_preset(path)


def test_frames_with_a_version_in_words_are_named(tmp_path):
    with h5py.File(path := tmp_path / "odd.h5", "w") as file:
        file["pixels/index"] = [0]
        file["pixels"].attrs["format_version"] = "one"
    with pytest.raises(FacesieveError, match=r"odd\.h5: its frames have no format_version"):
        open_dataset(path)


def test_a_name_that_is_not_text_is_named(tmp_path):
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        file[b"d\xe9pth"] = np.ones((8, 8))
    path.write_bytes(b"MATLAB 7.3" + path.read_bytes()[10:])
    with pytest.raises(FacesieveError, match=r"a\.mat: a name in it is damaged"):
        read_depth(str(path))


def test_an_export_is_held_to_the_limit_of_frames_before_its_table_is_read(tmp_path):
    with h5py.File(path := tmp_path / "long.h5", "w") as file:
        file.create_dataset("pixels/index", (5_000_001,), [("id", "S8")], chunks=True)
        file["pixels"].attrs["format_version"] = 1
    with pytest.raises(FacesieveError, match=r"long\.h5: it claims 5,000,001 frames"):
        open_dataset(path)
