"""Training SN: Winnow on SMQT codes, with non-faces bootstrapped from its false alarms."""

import numpy as np

from facesieve.core.detectors.cascades.calibration import calibrated
from facesieve.core.detectors.sn.detector import CODES, GRID, classify, smqt_codes
from facesieve.core.kernel import fast_kernel
from facesieve.core.model_files import Model
from facesieve.core.training.data import TrainingData
from facesieve.core.training.job import Job
from facesieve.core.training.samples import face_windows, mine

FACES = 360_000
HELD_OUT_FACES = 20_000
NON_FACES = 50_000  # mined in each round
MOST_VIEWS = 4000  # of backgrounds, in one round
ROUNDS = 8
EPOCHS = 4  # in each round

POSITIONS = 648
THRESHOLD = 200.0
THICKNESS = 7.0  # a response this near the threshold still counts as a mistake
PROMOTION, DEMOTION = 1.005, 0.995
STAGE_ENDS = (8, 12, 20, 32, 52, 76, 100, 140, 200, 300, 440, POSITIONS)
FACES_LOST = 0.0015  # of held-out windows, at each stage. Several windows see each face.


def train(data: TrainingData, job: Job) -> Model:
    data.require("faces", "backgrounds")
    learning, held_out = data.split()
    rng = job.rng()
    oval = _oval()
    count = job.scaled(FACES, 500)
    faces = _codes(face_windows(learning.faces, count, GRID, rng, job.part(0, 0.3)), oval)
    count = job.scaled(HELD_OUT_FACES, 100)
    probes = _codes(face_windows(held_out.faces, count, GRID, rng, job.part(0.3, 0.32)), oval)

    model: Model = {}

    def passing(canvas: np.ndarray, starts: np.ndarray) -> np.ndarray:
        return classify(model, canvas, starts)[0] if model else starts

    tables = np.full((POSITIONS, CODES, 2), THRESHOLD / POSITIONS, np.float32)
    codes = faces
    for number in range(ROUNDS):
        step = job.part(0.32, 0.9).part(number / ROUNDS, (number + 1) / ROUNDS)
        mined = mine(
            learning.backgrounds, GRID, passing, rng, step,
            count=job.scaled(NON_FACES, 500), most_views=job.scaled(MOST_VIEWS, 10),
        )  # fmt: skip
        codes = np.concatenate([codes, _codes(mined, oval)])
        table = _fitted(tables, codes, len(faces), rng)
        model = _split_up(table, oval, probes, codes[len(faces) :][: len(probes)])
    return calibrated(GRID, classify, model, held_out, rng, job.part(0.9, 1))


def _oval() -> np.ndarray:
    """The rows and columns of the positions nearest the window's centre."""
    size = GRID.window.size
    inner = np.argwhere(np.ones((size - 2, size - 2))) + 1
    distances = np.linalg.norm(inner - (size - 1) / 2, axis=1)
    return inner[np.sort(np.argsort(distances, kind="stable")[:POSITIONS])]


def _codes(patches: np.ndarray, positions: np.ndarray) -> np.ndarray:
    size = GRID.window.size
    codes = smqt_codes(patches.reshape(-1, size)).reshape(-1, size * size)
    return codes.take(positions @ (size, 1), axis=1)


def _fitted(
    tables: np.ndarray, codes: np.ndarray, faces: int, rng: np.random.Generator
) -> np.ndarray:
    """Go on training both tables, and fold them into one. The first `faces` codes are faces."""
    folded = []
    for _ in range(EPOCHS):
        for rows in np.array_split(rng.permutation(len(codes)), 8):
            winnow(tables, codes, rows, faces)
            folded.append(tables[..., 0] - tables[..., 1])
    return np.mean(folded, axis=0)  # steadier than the last, which leans to the last mistakes


@fast_kernel
def winnow(tables: np.ndarray, codes: np.ndarray, rows: np.ndarray, faces: int) -> None:
    """One pass of Winnow over `codes[rows]`, for the face table and the non-face table."""
    for row in rows:
        face = other = np.float32(0)
        for position in range(len(tables)):
            face += tables[position, codes[row, position], 0]
            other += tables[position, codes[row, position], 1]
        for side, response in enumerate((face, other)):
            own = (row < faces) == (side == 0)
            if response <= THRESHOLD + THICKNESS if own else response > THRESHOLD - THICKNESS:
                factor = np.float32(PROMOTION if own else DEMOTION)
                for position in range(len(tables)):
                    tables[position, codes[row, position], side] *= factor


def _split_up(table: np.ndarray, oval: np.ndarray, faces: np.ndarray, others: np.ndarray) -> Model:
    """Stages that add the table's positions in order. Held-out `faces` set their thresholds."""
    face_terms, other_terms = (table[np.arange(POSITIONS), codes] for codes in (faces, others))
    order = _telling_order(face_terms, other_terms)
    sums = np.cumsum(face_terms[:, order], axis=1)
    thresholds = []
    for end in STAGE_ENDS:
        thresholds.append(np.quantile(sums[:, end - 1], FACES_LOST, method="lower"))
        sums = sums[sums[:, end - 1] >= thresholds[-1]]
    return {
        "positions": oval[order],
        "table": table[order],
        "ends": np.array(STAGE_ENDS, np.int64),
        "thresholds": np.array(thresholds, np.float32),
    }


def _telling_order(face_terms: np.ndarray, other_terms: np.ndarray) -> list[int]:
    """Each next position is the one that best parts the classes' sums, by Fisher's ratio.

    Ranking positions one by one would choose neighbours, which say the same.
    """
    gaps = face_terms.mean(axis=0) - other_terms.mean(axis=0)
    covariance = np.cov(face_terms.T) + np.cov(other_terms.T)
    added_variance = covariance.diagonal().copy()
    gap, variance = 0.0, 1e-9
    order: list[int] = []
    for _ in range(POSITIONS):
        ratios = (gap + gaps) / np.sqrt(np.abs(variance + added_variance))
        ratios[order] = -np.inf
        best = int(ratios.argmax())
        order.append(best)
        gap, variance = gap + gaps[best], variance + added_variance[best]
        added_variance += 2 * covariance[best]
    return order
