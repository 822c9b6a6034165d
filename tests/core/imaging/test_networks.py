import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facesieve.core.errors import FacesieveError
from facesieve.core.imaging.networks import BATCH, on_patches, standardised
from facesieve.core.imaging.runtime import load_networks
from facesieve.core.imaging.sampling import cut, pyramid
from facesieve.core.model_files import save_model, shipped_model


@given(st.floats(0.3, 5), st.floats(-3, 3), st.floats(100, 150), st.floats(100, 150))
def test_a_patch_shows_the_place_asked_for_at_every_level(size, roll, x, y):
    rows, columns = np.mgrid[:255, :253].astype(np.uint8)
    centre, step = complex(x, y), size * np.exp(1j * roll)
    across, down = (
        cut(pyramid(ramp), np.array([centre]), np.array([step]), 16)[0] for ramp in (columns, rows)
    )
    line = np.arange(16) - 7.5
    wanted = centre + step * (line + 1j * line[:, None])
    # Each halving rounds the ramp's values up by half a grey level.
    assert np.abs(across + 1j * down - wanted).max() < 2.3


def test_a_dim_patch_looks_like_a_bright_one():
    bright = np.random.default_rng(0).integers(60, 250, (1, 32, 32), np.uint8)
    assert np.abs(standardised(bright) - standardised(bright // 3)).mean() < 0.1


def test_threads_that_share_a_network_get_their_own_answers():
    network = load_networks("net", shipped_model("net"))["verifier"]
    patches = np.random.default_rng(0).integers(0, 256, (8, 10, 40, 40), np.uint8)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda some: on_patches(network, some), patches))
    np.testing.assert_array_equal(together, [on_patches(network, some) for some in patches])


def test_a_model_without_a_readable_network_is_named(tmp_path):
    save_model(tmp_path / "odd.npz", "net", {"proposer": np.arange(99, dtype=np.uint8)})
    with pytest.raises(FacesieveError, match=r"odd\.npz"):
        load_networks("net", tmp_path / "odd.npz")


def test_running_a_network_leaves_no_identifier_for_telemetry(tmp_path):
    script = (
        "import facesieve\n"
        "from facesieve.core.imaging.runtime import load_networks\n"
        "from facesieve.core.model_files import shipped_model\n"
        "assert load_networks('head', shipped_model('head'))"
    )
    own = {name: value for name, value in os.environ.items() if not name.startswith(("ORT", "XDG"))}
    subprocess.run([sys.executable, "-c", script], env=own | {"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []


def test_a_crowd_goes_through_a_network_in_bounded_batches_and_keeps_its_order():
    patches = np.random.default_rng(0).integers(0, 256, (2 * BATCH + 3, 8, 8), np.uint8)
    sizes = []

    def network(batch):
        sizes.append(len(batch))
        return batch[:, :, 0, :2]

    found = on_patches(network, patches)
    assert sizes == [BATCH, BATCH, 3]
    np.testing.assert_array_equal(found[-5:], on_patches(network, patches[-5:]))
