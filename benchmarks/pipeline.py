"""What `Pipeline` adds to its methods' own time, and its memory over many calls."""

import argparse
import time
from dataclasses import replace

import psutil
from timing import cpu_ms, print_table, shared

import facesieve
from facesieve.core.pipeline.registry import registry


def without_methods(faces: list[facesieve.DetectedFace]) -> facesieve.Pipeline:
    """`default`, with detectors and filters that answer at once. All that is left is overhead."""
    preset, known = replace(facesieve.load_preset(), eyes="detector"), registry()
    eyes = [(*(f.right_eye or f.box.centre), *(f.left_eye or f.box.centre)) for f in faces]
    found = facesieve.detections([f.box for f in faces], [f.score for f in faces], eyes)
    for name in preset.enabled_detectors:
        known.detectors[name] = replace(known.detectors[name], detect=lambda *_: found)
    for name in preset.enabled_filters:
        passing = dict.fromkeys(preset.filters[name].limits, float("nan"))
        known.filters[name] = replace(known.filters[name], measure=lambda _, own=passing: own)
    return facesieve.Pipeline(preset)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    calls = parser.parse_args().calls
    dataset = facesieve.open_dataset(shared("rgbd/classroom"), facesieve.OpenOptions(stride=3))
    arrays = [(f.colour, f.depth, f.camera) for f in map(dataset.load, range(len(dataset)))]
    rows: list[list[object]] = []
    for name in ("live", "default"):
        pipeline = facesieve.Pipeline(name)
        whole = cpu_ms(lambda own, run=pipeline: run(facesieve.Frame(*own)), arrays)
        rows.append([f"A 640x480 frame with {name}, ms", whole, ""])
    frames = (facesieve.Frame(*own) for own in arrays)
    frame, faces = next((f, found) for f in frames if len(found := pipeline(f)) == 3)
    checking = cpu_ms(lambda own: facesieve.Frame(*own), arrays[:1] * 1000)
    rows.append(["Frame's check of its arrays, ms", checking, ""])

    bare, process = without_methods(faces), psutil.Process()
    assert len(bare(frame)) == len(faces)
    before, start = process.memory_info().rss, time.process_time()
    for _ in range(calls):
        bare(frame)
    overhead = 1000 * (time.process_time() - start) / calls
    rows.append(["Overhead for three faces, with their metres, ms", overhead, 0.3])
    rows.append([f"Growth over {calls:,} calls, MB", (process.memory_info().rss - before) / 1e6, 0])
    print_table("Pipeline", ("", "measured", "target"), rows)


if __name__ == "__main__":
    main()
