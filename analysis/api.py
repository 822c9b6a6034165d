"""What `import facesieve` offers. Only these names are promised to stay."""

from facesieve.analysis.result import Result
from facesieve.analysis.run import load_preset, run
from facesieve.core.camera import Camera
from facesieve.core.candidate import Abstain, Candidate, Reason
from facesieve.core.detectors.base import Detector, Search, detections
from facesieve.core.detectors.poses import at_pose
from facesieve.core.errors import FacesieveError
from facesieve.core.filters.base import Evidence, Filter, Measurement
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.labels import Face, FrameLabels
from facesieve.core.preset import Preset
from facesieve.core.preset_file import save_preset
from facesieve.core.scoring import Totals
from facesieve.datasets.dataset import Dataset, OpenOptions, open_dataset
from facesieve.datasets.labels import DatasetLabels

__all__ = [
    "Abstain", "Box", "Camera", "Candidate", "Dataset", "DatasetLabels", "Detector", "Evidence",
    "Face", "FacesieveError", "Filter", "Frame", "FrameLabels", "Measurement", "OpenOptions",
    "Preset", "Reason", "Result", "Search", "Totals", "at_pose", "detections", "load_preset",
    "open_dataset", "run", "save_preset",
]  # fmt: skip
