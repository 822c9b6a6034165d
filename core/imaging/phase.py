"""Kovesi's phase congruency and phase symmetry, from a bank of log-Gabor filters."""

import math
from functools import cache

import numpy as np

from facesieve.core.kernel import fast_kernel

ORIENTATIONS = 6
SHORTEST_WAVELENGTH = 3
SCALE_RATIO = 2.1
BANDWIDTH = 0.55
NOISE_DEVIATIONS = 2
EPSILON = np.float32(1e-4)


def phase_congruency(image: np.ndarray) -> np.ndarray:
    """Edge strength from 0 to 1, whatever the contrast. The image wraps around its borders."""
    responses, noise = _respond(image, scales=4, cutoff=0.45, power=30)
    congruency = np.empty((ORIENTATIONS, image.size), np.float32)
    for orientation in range(ORIENTATIONS):
        energy, spread = _phase_agreement(responses[orientation], noise[orientation])
        congruency[orientation] = energy / (1 + np.exp(10 * (0.5 - spread)))
    # The larger eigenvalue of the orientations' covariance.
    doubled = np.arange(ORIENTATIONS) * 2 * np.pi / ORIENTATIONS
    moments = np.array([np.ones(ORIENTATIONS), np.cos(doubled), np.sin(doubled)], np.float32)
    total, cosine, sine = moments @ congruency**2
    return ((total + np.sqrt(cosine**2 + sine**2)) / ORIENTATIONS).reshape(image.shape)


def phase_symmetry(image: np.ndarray) -> np.ndarray:
    """How much each pixel is the middle of a bright or dark blob or line, from 0 to 1."""
    responses, noise = _respond(image, scales=5, cutoff=0.4, power=20)
    evenness, amplitude = _evenness(responses.reshape(-1, image.size))
    return (np.maximum(evenness - noise.sum(), 0) / (amplitude + EPSILON)).reshape(image.shape)


def _respond(
    image: np.ndarray, *, scales: int, cutoff: float, power: int
) -> tuple[np.ndarray, np.ndarray]:
    """Complex responses as orientations x scales x pixels, and each orientation's noise level."""
    from scipy import fft

    spectra = _bank(image.shape, scales, cutoff, power) * fft.fft2(image.astype(np.float32))
    responses = fft.ifft2(spectra, overwrite_x=True).reshape(ORIENTATIONS, scales, -1)
    middle = image.size // 2
    rayleigh = np.partition(abs(responses[:, 0]), middle)[:, middle] / math.sqrt(math.log(4))
    over_scales = (1 - SCALE_RATIO**-scales) / (1 - 1 / SCALE_RATIO)
    level = math.sqrt(math.pi / 2) + NOISE_DEVIATIONS * math.sqrt((4 - math.pi) / 2)
    return responses, rayleigh * (over_scales * level)


@cache
def _bank(shape: tuple[int, int], scales: int, cutoff: float, power: int) -> np.ndarray:
    y, x = np.meshgrid(np.fft.fftfreq(shape[0]), np.fft.fftfreq(shape[1]), indexing="ij")
    frequency = np.hypot(x, y)
    frequency[0, 0] = 1
    wavelengths = SHORTEST_WAVELENGTH * SCALE_RATIO ** np.arange(scales)[:, None, None]
    radial = np.exp(-(np.log(frequency * wavelengths) ** 2) / (2 * math.log(BANDWIDTH) ** 2))
    radial /= 1 + (frequency / cutoff) ** power
    radial[:, 0, 0] = 0
    angles = np.arange(ORIENTATIONS)[:, None, None] * np.pi / ORIENTATIONS
    away = abs(np.angle((x - 1j * y) * np.exp(-1j * angles)))
    angular = (1 + np.cos(np.minimum(np.pi, away * ORIENTATIONS / 2))) / 2
    return (angular[:, None] * radial).astype(np.complex64)


@fast_kernel
def _phase_agreement(responses: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """For one orientation: energy above the noise over amplitude, and the spread over scales."""
    scales, pixels = responses.shape
    even, odd = np.zeros(pixels, np.float32), np.zeros(pixels, np.float32)
    total, largest = np.zeros(pixels, np.float32), np.zeros(pixels, np.float32)
    for scale in range(scales):
        for pixel in range(pixels):
            e, o = responses[scale, pixel].real, responses[scale, pixel].imag
            amplitude = np.sqrt(e * e + o * o)
            even[pixel] += e
            odd[pixel] += o
            total[pixel] += amplitude
            largest[pixel] = max(largest[pixel], amplitude)
    energy, spread = np.zeros(pixels, np.float32), np.empty(pixels, np.float32)
    for scale in range(scales):
        for pixel in range(pixels):
            e, o = responses[scale, pixel].real, responses[scale, pixel].imag
            energy[pixel] += (
                e * even[pixel] + o * odd[pixel] - abs(e * odd[pixel] - o * even[pixel])
            )
    for pixel in range(pixels):
        length = np.sqrt(even[pixel] * even[pixel] + odd[pixel] * odd[pixel]) + EPSILON
        energy[pixel] = max(energy[pixel] / length - noise, np.float32(0)) / (
            total[pixel] + EPSILON
        )
        spread[pixel] = (total[pixel] / (largest[pixel] + EPSILON) - 1) / (scales - 1)
    return energy, spread


@fast_kernel
def _evenness(responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sums over all filters of |even| - |odd|, and of the amplitude."""
    filters, pixels = responses.shape
    evenness, amplitude = np.zeros(pixels, np.float32), np.zeros(pixels, np.float32)
    for response in range(filters):
        for pixel in range(pixels):
            e, o = responses[response, pixel].real, responses[response, pixel].imag
            evenness[pixel] += abs(e) - abs(o)
            amplitude[pixel] += np.sqrt(e * e + o * o)
    return evenness, amplitude
