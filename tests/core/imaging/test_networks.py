import numpy as np

from facesieve.core.imaging.networks import BATCH, on_patches


def test_a_crowd_goes_through_a_network_in_bounded_batches_and_keeps_its_order():
    patches = np.random.default_rng(0).integers(0, 256, (2 * BATCH + 3, 8, 8), np.uint8)
    sizes = []

    def network(batch):
        sizes.append(len(batch))
        return batch[:, :, 0, :2]

    found = on_patches(network, patches)
    assert sizes == [BATCH, BATCH, 3]
    np.testing.assert_array_equal(found[-5:], on_patches(network, patches[-5:]))
