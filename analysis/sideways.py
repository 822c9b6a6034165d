"""Notices that a recording lies on its side or on its head, by looking for faces in it turned."""

from contextlib import suppress

import cv2
import numpy as np

from facesieve.core.camera.advice import Advice
from facesieve.core.camera.orientation import Orientation
from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.frame import Frame
from facesieve.core.pipeline.pipeline import DetectedFace, Pipeline
from facesieve.core.pipeline.preset import Preset
from facesieve.datasets.recordings.dataset import Dataset, Recording

_SAMPLES = 3
_LONGEST_SIDE = 480
_POSITIONS = {1: "on its side", 2: "on its head", 3: "on its side"}
_TURNS = {1: "to the right", 2: "by half", 3: "to the left"}


def doubtful_frames(judgement: Judgement, recording: Recording) -> list[int]:
    """A few frames to look at, if most of the recording's have no upright face."""
    frames = np.array(recording.frames)[judgement.analysed[recording.frames]]
    if not len(frames) or not recording.has_colour or "csv" in judgement.preset.enabled_detectors:
        return []
    own = slice(judgement.candidates_in(frames[0]).start, judgement.candidates_in(frames[-1]).stop)
    across, down = (
        judgement[f"left_eye_{axis}"][own] - judgement[f"right_eye_{axis}"][own] for axis in "xy"
    )
    upright = judgement.kept[own] & ~(abs(down) > across)
    without = np.setdiff1d(frames, judgement.frame[own][upright])
    if 2 * len(without) <= len(frames):
        return []
    return np.unique(without[np.linspace(0, len(without) - 1, _SAMPLES).astype(int)]).tolist()


def turn_advice(dataset: Dataset, frames: list[int]) -> Advice | None:
    """None unless one turn shows faces in most of these frames, and far better than any other."""
    pipeline, scores = Pipeline("live"), []
    for index in frames:
        with suppress(FacesieveError):
            colour = dataset.load(index).colour
            assert colour is not None
            if (scale := _LONGEST_SIDE / max(colour.shape)) < 1:
                colour = cv2.resize(colour, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            found = [pipeline(Frame(Orientation(turns).picture(colour))) for turns in range(4)]
            scores.append([_evidence(faces, pipeline.preset) for faces in found])
    if not scores:
        return None
    totals = np.sum(scores, axis=0)
    turns = int(totals.argmax())
    shown = np.count_nonzero(np.array(scores)[:, turns])
    if not turns or 2 * shown <= len(scores) or totals[turns] < 2 * np.sort(totals)[-2]:
        return None
    now = dataset.recording_of(frames[0]).orientation
    wanted = (now.turns + (-turns if now.mirrored else turns)) % 4
    finding = f"It seems to lie {_POSITIONS[turns]}: faces show when it is turned {_TURNS[turns]}."
    return Advice(finding, {"turns": wanted}, f"--turn {90 * wanted}")


def _evidence(faces: list[DetectedFace], preset: Preset) -> float:
    """By how much the upright faces pass their threshold. A head on its head barely does."""
    upright = filter(_is_upright, faces)
    return sum(face.score - preset.detectors[face.detector].threshold for face in upright)


def _is_upright(face: DetectedFace) -> bool:
    if face.right_eye is None or face.left_eye is None:
        return False
    across, down = np.subtract(face.left_eye, face.right_eye)
    return bool(abs(down) < across)
