"""Files that claim too much are refused by name, under a cap on memory and on processor time."""

import bz2
import io
import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib
from functools import partial, reduce

import h5py
import made_recordings as made
import numpy as np
import pytest
from made_recordings import open3d, save, walls

from facesieve.core.errors import FacesieveError
from facesieve.core.paths import MOST_LEVELS
from facesieve.datasets.recordings.dataset import open_dataset

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits and pipes")

CAPPED = """
import json, resource, sys
from pathlib import Path
import av, h5py, OpenEXR, pillow_heif, psutil, scipy.io, yaml
from facesieve.core.errors import FacesieveError
from facesieve.datasets.recordings.dataset import OpenOptions, open_dataset

memory = psutil.Process().memory_info().vms + 300 * 2**20
seconds = int(sum(psutil.Process().cpu_times()[:2])) + 10
resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
messages = {}
for path in Path(sys.argv[1]).glob("*/*"):
    try:
        camera = str(path) if path.name.startswith("camera") else None
        open_dataset(path, OpenOptions(camera=camera)).load(0)
    except FacesieveError as error:
        messages[path.name] = str(error)
print(json.dumps(messages))
"""
CLOUD = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {side}\nHEIGHT {side}\nDATA ascii\n1 1 1\n"


def counted(data):
    return struct.pack("<I", len(data)) + data


def bag(packed, claimed):
    fields = b"op=\5", b"compression=bz2", b"size=" + struct.pack("<I", claimed)
    return b"#ROSBAG V2.0\n" + counted(b"".join(map(counted, fields))) + counted(packed)


def mcap(claimed):
    chunk = struct.pack("<16xQ4x", claimed) + counted(b"zstd") + struct.pack("<Q", 4) + bytes(4)
    return b"\x89MCAP0\r\n" + struct.pack("<BQ", 6, len(chunk)) + chunk


def with_topics(names, kind=b"std_msgs/Empty", message=b""):
    """A bag that declares these topics, with a message on each."""

    def record(data, *fields):
        return counted(b"".join(map(counted, fields))) + counted(data)

    records = [b"#ROSBAG V2.0\n"]
    for number, name in enumerate(names):
        key = b"conn=" + struct.pack("<I", number)
        records.append(record(counted(b"type=" + kind), b"op=\7", key, f"topic={name}".encode()))
        records.append(record(message, b"op=\2", key, b"time=" + bytes(8)))
    return b"".join(records)


def renaming_mcap(count):
    channels = (bytes(4) + counted(b"/%d" % n) + counted(b"cdr") for n in range(count))
    return b"\x89MCAP0\r\n" + b"".join(struct.pack("<BQ", 4, len(c)) + c for c in channels)


def npy(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f4", "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


def zipped(name, data):
    with zipfile.ZipFile(
        file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as packed:
        packed.writestr(name, data)
    return file.getvalue()


def mat_73(path, name, link=None, **dataset):
    with h5py.File(path, "w", userblock_size=512) as file:
        if link:
            file[name] = link
        else:
            file.create_dataset(name, dtype="u1", **dataset)
    return b"MATLAB 7.3" + path.read_bytes()[10:]


def nyu(path, count):
    return mat_73(path, "images", shape=(count, 3, 640, 480), chunks=(1, 1, 64, 48))


def element(kind, data):
    return struct.pack("<I", kind) + counted(data) + bytes(-len(data) % 8 * (kind != 15))


def cell(side, content):
    head = element(6, struct.pack("<2I", 1, 0)), element(5, struct.pack("<2i", side, side))
    return element(14, b"".join((*head, element(1, b"depth"), content)))


def mat(content):
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + content


def exr(path):
    data = made.save_exr(path, Z=np.ones((48, 64), np.float32)).read_bytes()
    return data.replace(struct.pack("<2i", 63, 47), struct.pack("<2i", 20_000, 20_000))


def heic(side):
    from PIL import Image
    from pillow_heif import from_pillow

    from_pillow(Image.new("RGB", (64, 64))).save(file := io.BytesIO())
    return file.getvalue().replace(*(b"ispe" + struct.pack(">3I", 0, n, n) for n in (64, side)))


def test_claims_and_nesting_past_the_limits(tmp_path):
    zeros, deep = bz2.compress(bytes(2**23), 1), "[" * 100_000 + "]" * 100_000
    aliases = "a0: &a0 [1, 1]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)
    )
    os.mkfifo(pipe := tmp_path / "pipe")
    depth = partial(mat_73, tmp_path / "d", "depth")
    files = {
        "depth_5.mat": (mat(cell(1, cell(50_000, b""))), "more cells than it holds"),
        "depth_6.mat": (mat(reduce(lambda own, _: cell(1, own), range(99), b"")), "32 levels"),
        "depth_7.mat": (depth(shape=(9000, 9000), chunks=(1, 1)), "100,000 chunks"),
        "depth_8.mat": (depth(shape=(9, 9), maxshape=(None,) * 2, chunks=(2**15,) * 2), "512 MiB"),
        "depth_9.mat": (depth(shape=(9, 9), external=[(str(pipe), 0, 81)]), "another file"),
        "link.mat": (mat_73(tmp_path / "e", "images", h5py.ExternalLink(pipe, "a")), "is a link"),
        "camera7.mat": (mat(element(15, zlib.compress(struct.pack("<2I", 14, 2**31)))), "256 MiB"),
        "camera8.txt": ("1" * 10**6 + "x 1 1", "where a number is expected"),
        "dotted.toml": ("a." * 10**5 + "a = 1", "2,000 dots"),
        "large.bag": (bag(zeros, 2**32 - 1), "limit of 256 MiB"),
        "lying.bag": (bag(zeros, 1000), "more than its limit"),
        "header.bag": (b"#ROSBAG V2.0\n\xff\xff\xff\x7f" + bytes(99), "limit of 1 MiB"),
        "large.mcap": (mcap(2**60), "limit of 256 MiB"),
        "topics.bag": (with_topics(range(10_001)), "limit of 10,000 topics"),
        "topics.mcap": (renaming_mcap(10_001), "limit of 10,000 topics"),
        "name.bag": (with_topics(["a" * 1001]), "limit of 1,000 letters"),
        "cameras.bag": (with_topics(range(257), b"CameraInfo", bytes(2**18)), "limit of 64 MiB"),
        "many.mat": (nyu(tmp_path / "a", 2 * 10**9), "limit of 5,000,000"),
        "some.mat": (nyu(tmp_path / "b", 4 * 10**6), "too small to hold them"),
        "large.r3d": (zipped("metadata", bytes(2**26 + 2**20)), "limit of 64 MiB"),
        "depth_1.npy": (npy((60_000, 60_000)), "100 megapixels"),
        "depth_2.npz": (zipped("a.npy", npy((60_000, 60_000))), "100 megapixels"),
        "depth_3.pfm": (b"Pf 60000 60000 -1\n", "truncated"),
        "depth_4.exr": (exr(tmp_path / "c.exr"), "100 megapixels"),
        "a.gif": (
            b"GIF89a" + struct.pack("<2H3xc4x2H2B", *[60_000] * 2, b",", 9, 9, 0, 8),
            "100 mega",
        ),
        "camera1.json": (deep, "nested deeper than"),
        "camera2.yaml": (f"K: {deep[99_000:-99_000]}", "nested too deeply"),
        "camera3.yaml": (aliases + "K: *a60", "more than a few numbers"),
        "camera4.yml": (f"%YAML:1.0\nk: !!opencv-matrix\n  data: {deep}", "limit of 2000"),
        "camera5.xml": (
            '<?xml version="1.0"?><!-- opencv-matrix -->' + "<a>" * 10**5,
            "limit of 2000",
        ),
        "camera6.yml": ("%YAML:1.0\n# opencv-matrix\na: " + "- " * 10**5, "limit of 2000"),
        "nested.toml": (f"offset = {deep}", "nested too deeply"),
        "long.toml": ("#" * 2**21, "limit of 1 MiB"),
        "a.heic": (heic(20_000), "100 megapixels"),
        "a.jpg": (b"\xff\xd8" + b"\xff\xfe\0\2" * 10**6, "200,000 pieces"),
        "a.mp4": (b"\0\0\0\x08ftyp" + b"\0\0\0\x08free" * 10**6, "was interrupted"),
        "depth_10.csv": ("1,2," * 20 + "\n1,2" * 10**5, "50,000 lines"),
        "depth_11.csv": ("1," * 10**6, "50,000 values in a line"),
        "a.pcd": (CLOUD.format(side=9000), "50,000,000 values"),
        "camera9.npy": (npy((-1,)), "header is damaged"),
        "camera10.npz": (zipped("K.npy", b"\x93NUMPY\2\0" + b"\xff" * 99), "10,000 bytes"),
        "camera11.txt": ("\n" * 10**6, "50,000 lines"),
        "camera12.yaml": ("K: [" + "1," * 10**5 + "]", "50,000 values"),
        "camera13.yaml": ("K: 1" + ":1" * 10**5, "1,000 colons"),
        "camera14.json": ("[" + "[]," * 10**7 + "1]", "10,000,000 lists"),
    }
    for name, (content, _) in files.items():
        save(tmp_path / "files" / name.replace(".", "_") / name, content)
    script = [sys.executable, "-c", CAPPED, tmp_path / "files"]
    messages = json.loads(subprocess.check_output(script))
    wrong = {
        name: messages.get(name)
        for name, (_, cause) in files.items()
        if f"/{name}" not in messages.get(name, "") or cause not in messages[name]
    }
    assert wrong == {}


@pytest.mark.parametrize(
    "spoil",
    [os.mkfifo, lambda path: path.symlink_to("nowhere"), lambda path: path.symlink_to(path.name)],
    ids=["pipe", "dangling", "circular"],
)
def test_a_special_file_or_a_bad_link_costs_only_itself(tmp_path, spoil):
    take = open3d(tmp_path / "take")
    for name in ("depth/0.png", "color/1.png"):
        (take / name).unlink()
    others = "a.bag", "b.mkv", "c.mp4", "d.db3", "e.r3d", "take/facesieve.toml", "take/calib.yml"
    for name in ("take/depth/0.png", "take/color/1.png", *others):
        spoil(tmp_path / name)
    dataset = open_dataset(tmp_path)
    assert (len(dataset), dataset.missing, len(dataset.unreadable)) == (3, [], 5)
    assert dataset.load(2).depth[20, 30] == np.float32(1.2)
    for index, name in enumerate(("depth/0.png", "color/1.png")):
        with pytest.raises(FacesieveError, match=name):
            dataset.load(index)


def test_links_that_lead_back_or_upwards_add_nothing(tmp_path):
    open3d(tmp_path / "outside")
    open3d(tmp_path / "data/take")
    (tmp_path / "data/up").symlink_to("..")
    (tmp_path / "data/twice").symlink_to("take")
    assert walls(open_dataset(tmp_path / "data")) == [1000, 1100, 1200]


def test_folders_past_the_limit_of_depth_are_named(tmp_path):
    save(tmp_path / "a.png", made.colour())
    save(tmp_path.joinpath(*"x" * (MOST_LEVELS + 1), "b.png"), made.colour())
    dataset = open_dataset(tmp_path)
    assert (dataset.ids, "limit of 64 folders" in dataset.unreadable[0]) == (["a.png"], True)


def test_opening_lists_each_folder_a_fixed_number_of_times(tmp_path, monkeypatch):
    """Otherwise the time would grow faster than the number of recordings."""
    with made.Bag(tmp_path / "bag", "db3") as one:
        one.image("/rgb", 1, made.colour(), "rgb8")
    message_file, listed, scan = next(tmp_path.glob("bag/*.db3")), [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(str(path)) or scan(path))

    def listings(count):
        for number in range(count):
            open3d(tmp_path / f"{count}/{number}", ["0"])
            (tmp_path / f"{count}/{number}.db3").hardlink_to(message_file)
        listed.clear()
        assert len(open_dataset(tmp_path / str(count))) == 2 * count
        return max(map(listed.count, listed))

    assert listings(2) == listings(12)
