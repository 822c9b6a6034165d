import io
import os
import zipfile

import numpy as np
import pytest

from facesieve import FacesieveError
from facesieve.core.model_files import file_hash, load_model


def header(shape):
    stream = io.BytesIO()
    content = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, content)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("members", "named"),
    [
        ({"weights.npy": header((10**15,))}, "damaged"),
        ({"weights.npy": b"no array"}, "damaged"),
        ({f"{number}.npy": b"" for number in range(10_001)}, "limit"),
    ],
)
def test_what_a_model_claims_is_checked_before_it_is_unpacked(members, named, tmp_path):
    with zipfile.ZipFile(tmp_path / "mine.npz", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(FacesieveError, match=rf"mine\.npz.*{named}"):
        load_model("net", tmp_path / "mine.npz")


@pytest.mark.skipif(os.name == "nt", reason="makes a POSIX pipe")
def test_a_pipe_in_place_of_a_model_is_not_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "mine.npz")
    for read in (file_hash, lambda path: load_model("net", path)):
        with pytest.raises(FacesieveError, match=r"mine\.npz"):
            read(pipe)
