"""Counts the actions that label data/sequences/crowd from nothing, by its people."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from people_labeller import Labeller, mistakes, open_analysed
from timing import print_table, shared

from facesieve.core.pipeline.preset_file import load_preset
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.dataset import open_dataset

ALLOWED = 45


def faces_of(folder: Path) -> dict:
    return {index: own.faces for index, own in DatasetLabels(open_dataset(folder)).all().items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="default")
    preset, crowd = load_preset(parser.parse_args().preset), shared("sequences/crowd")
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["FACESIEVE_HOME"] = temporary
        truth, folder = faces_of(crowd), Path(temporary, "crowd")
        shutil.copytree(crowd, folder, ignore=shutil.ignore_patterns("labels.csv"))
        window = open_analysed(folder, preset)
        actions = Labeller(window, truth).label()
        window.close()
        labels = faces_of(folder)
    wrong, heads = mistakes(truth, labels), sum(map(len, truth.values()))
    extra = sum(map(len, labels.values())) - heads + wrong["missing"]
    rows = [
        *actions.most_common(),
        ("all", actions.total()),
        ("allowed", ALLOWED),
        ("mistakes left", dict(wrong) or "none"),
        (
            "labels on heads that the file lacks",
            extra,
        ),
    ]
    print_table(f"{heads} heads in {len(truth)} frames", ("Actions", ""), rows)
    sys.exit(bool(wrong) or actions.total() > ALLOWED)


if __name__ == "__main__":
    main()
