"""Lists the labelled frames that the shipped models learnt from, so that figures there say so."""

import sys
from pathlib import Path
from textwrap import fill

import facesieve
from facesieve.analysis.fitted import SHIPPED_MARKS, frame_marks

LEARNT_FROM = {
    "rgbd": ["anypose", "head", "learned", "pixel", "region"],
    "scenes/train": ["anypose", "fused"],
}
LIMITS_FROM = {"rgbd": ["wav"]}  # filters whose default limits are the range of these faces


def main(data: Path) -> None:
    tables = [f"# Short hashes of pictures, written by scripts/{Path(__file__).name}.\n"]
    for folder, models in LEARNT_FROM.items():
        dataset = facesieve.open_dataset(data / folder)
        marks = fill(" ".join(sorted({*frame_marks(dataset, range(len(dataset)))})), 100)
        fitted = f"models = {models}\nlimits = {LIMITS_FROM.get(folder, [])}"
        tables.append(f'["{folder}"]\n{fitted}\nmarks = """\n{marks}\n"""\n')
    SHIPPED_MARKS.write_text("\n".join(tables), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
