"""Writes small recordings in each format, for tests and for the containers' benchmark."""

import io
import json
import struct

import cv2
import numpy as np

WIDTH, HEIGHT = 64, 48
MATRIX = [50.0, 0, 31.5, 0, 50.0, 23.5, 0, 0, 1]


def colour(seed=0, size=(WIDTH, HEIGHT)):
    return np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)


def depth(millimetres=1000, size=(WIDTH, HEIGHT)):
    """A wall with a nearer box in one corner, and a hole in another."""
    values = np.full(size[::-1], millimetres, np.uint16)
    values[:8, :12] //= 2
    values[-4:, -4:] = 0
    return values


def save(path, content):
    """Text, bytes, JSON, or an array in the format of the suffix. Colour is RGB."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        content = json.dumps(content)
    if isinstance(content, np.ndarray) and path.suffix == ".npy":
        np.save(path, content)
    elif isinstance(content, np.ndarray):
        stored = content[..., ::-1] if content.ndim == 3 else content
        path.write_bytes(cv2.imencode(path.suffix, stored)[1].tobytes())
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def save_exr(path, **channels):
    import OpenEXR

    path.parent.mkdir(parents=True, exist_ok=True)
    OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION}, channels).write(str(path))
    return path


def text_of(matrix):
    return "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(matrix))


def open3d(folder, names=("0", "1", "2"), *, camera=True):
    """Frame i has a wall at 1 + i / 10 metres."""
    for index, name in enumerate(names):
        save(folder / "color" / f"{name}.png", colour(index))
        save(folder / "depth" / f"{name}.png", depth(1000 + 100 * index))
    if camera:
        columns = np.reshape(MATRIX, (3, 3)).T.ravel().tolist()
        table = {"width": WIDTH, "height": HEIGHT, "intrinsic_matrix": columns}
        save(folder / "intrinsic.json", table)
    return folder


def walls(dataset):
    """The millimetres that tell each frame's depth from the others'."""
    frames = map(dataset.load, range(len(dataset)))
    return [None if one.depth is None else round(1000 * float(one.depth[20, 30])) for one in frames]


def rvl(values):
    """Wilson's run-length, variable-length coding, after the width and the height."""
    groups, previous = [], 0

    def put(number):
        while number > 7:
            groups.append(number & 7 | 8)
            number >>= 3
        groups.append(number)

    flat, at = values.ravel().tolist(), 0
    while at < len(flat):
        start = next((i for i in range(at, len(flat)) if flat[i]), len(flat))
        end = next((i for i in range(start, len(flat)) if not flat[i]), len(flat))
        put(start - at)
        put(end - start)
        for value in flat[start:end]:
            put(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
        at = end
    digits = "".join(f"{group:x}" for group in groups) + "0" * (-len(groups) % 8)
    words = np.frombuffer(bytes.fromhex(digits), ">u4").astype("<u4")
    return struct.pack("<II", *values.shape[::-1]) + words.tobytes()


class Bag:
    """`kind` is bag, lz4, bz2, mcap or db3, and `zstd` is MESSAGE or STORAGE.

    rosbags serialises the messages, and Facesieve does not."""

    def __init__(self, path, kind="bag", zstd=None):
        from rosbags import rosbag1, rosbag2, typesys

        self.ros1, self._connections, self._clock = kind in ("bag", "lz4", "bz2"), {}, 0
        stores = typesys.Stores
        self._store = typesys.get_typestore(stores.ROS1_NOETIC if self.ros1 else stores.ROS2_HUMBLE)
        if self.ros1:
            definition = "geometry_msgs/TransformStamped[] transforms"
            self._store.register(typesys.get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
            self._writer = rosbag1.Writer(path)
            self._writer.chunk_threshold = 30_000
            if kind != "bag":
                self._writer.set_compression(rosbag1.Writer.CompressionFormat[kind.upper()])
        else:
            plugin = rosbag2.StoragePlugin["MCAP" if kind == "mcap" else "SQLITE3"]
            self._writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
            if zstd:
                formats = rosbag2.CompressionFormat
                self._writer.set_compression(rosbag2.CompressionMode[zstd], formats.ZSTD)

    def __enter__(self):
        self._writer.open()
        return self

    def __exit__(self, *_):
        self._writer.close()

    def make(self, name, *values, **fields):
        return self._store.types[name.replace("/", "/msg/")](*values, **fields)

    def header(self, seconds, frame):
        stamp = self.make("builtin_interfaces/Time", *divmod(round(seconds * 1e9), 10**9))
        return self.make("std_msgs/Header", *[0] * self.ros1, stamp, frame)

    def wait(self, seconds):
        self._clock += round(seconds * 1e9)

    def raw(self, topic, kind, data):
        """A message of a type that rosbags does not know."""
        connection = self._writer.add_connection(topic, kind, msgdef="", md5sum="0" * 32)
        self._writer.write(connection, self._clock, data)

    def write(self, topic, message, trailing=b""):
        kind = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=self._store
            )
        serialise = self._store.serialize_ros1 if self.ros1 else self._store.serialize_cdr
        self._clock += 1000
        data = bytes(serialise(message, kind)) + trailing
        self._writer.write(self._connections[topic], self._clock, data)

    def image(self, topic, seconds, pixels, encoding, frame="", *, padding=0, trailing=b""):
        rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
        layout = (*pixels.shape[:2], encoding, pixels.dtype.byteorder == ">", rows.shape[1])
        header = self.header(seconds, frame)
        self.write(topic, self.make("sensor_msgs/Image", header, *layout, rows.ravel()), trailing)

    def compressed(self, topic, seconds, kind, data):
        fields = (self.header(seconds, ""), kind, np.frombuffer(data, np.uint8))
        self.write(topic, self.make("sensor_msgs/CompressedImage", *fields))

    def camera_info(self, topic, matrix=MATRIX, size=(WIDTH, HEIGHT), region=(0,) * 4, binning=0):
        """`region` is x, y, height and width."""
        arrays = (np.zeros(5), np.array(matrix, float), np.zeros(9), np.zeros(12))
        region = self.make("sensor_msgs/RegionOfInterest", *region, False)
        fields = (
            self.header(0, ""),
            size[1],
            size[0],
            "plumb_bob",
            *arrays,
            binning,
            binning,
            region,
        )
        self.write(topic, self.make("sensor_msgs/CameraInfo", *fields))

    def shift(self, x):
        across = self.make("geometry_msgs/Vector3", x, 0, 0)
        unturned = self.make("geometry_msgs/Quaternion", 0, 0, 0, 1)
        return self.make("geometry_msgs/Transform", across, unturned)

    def place(self, parent, child, x, topic="/tf_static"):
        link = (self.header(0, parent), child, self.shift(x))
        links = [self.make("geometry_msgs/TransformStamped", *link)]
        self.write(topic, self.make("tf2_msgs/TFMessage", links))


def repeat_mkv(sample, path, count):
    """The one capture of an Azure Kinect's recording, `count` times at 30 Hz."""
    import av

    with av.open(sample) as source, av.open(path, "w", options={"allow_raw_vfw": "1"}) as target:
        target.metadata.update(source.metadata)
        streams = {}
        for stream in source.streams:
            if stream.type in ("video", "attachment"):
                streams[stream.index] = copy = target.add_stream_from_template(stream)
                copy.metadata.update(stream.metadata)
        captured = [(p.stream.index, bytes(p), p.time_base) for p in source.demux(video=(0, 1, 2))]
        for frame in range(count):
            for index, data, time_base in filter(lambda packet: packet[1], captured):
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = (
                    streams[index],
                    time_base,
                    True,
                )
                packet.pts = packet.dts = round(frame / 30 / time_base)
                target.mux(packet)
    return path


def cloud(kind):
    """The bytes of an organised .pcd file of `colour()` and `depth()`."""
    z = np.where(depth() > 0, depth() / 1000, np.nan)
    rows, columns = np.indices(z.shape)
    points = np.zeros(z.shape, "<f4,<f4,<f4,<u4")
    points["f0"], points["f1"], points["f2"] = (columns - 31.5) / 50 * z, (rows - 23.5) / 50 * z, z
    points["f3"] = colour().astype(np.uint32) @ [2**16, 2**8, 1]
    header = (
        "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
        f"WIDTH {WIDTH}\nHEIGHT {HEIGHT}\nPOINTS {z.size}\nDATA {kind}\n"
    ).encode()
    if kind == "ascii":
        return header + "".join("{} {} {} {}\n".format(*point) for point in points.flat).encode()
    if kind == "binary":
        return header + points.tobytes()
    import h5py

    plain = np.frombuffer(b"".join(points[name].tobytes() for name in points.dtype.names), "u1")
    with h5py.File(io.BytesIO(), "w") as file:  # it has an LZF compressor
        dataset = file.create_dataset("a", data=plain, chunks=plain.shape, compression="lzf")
        packed = dataset.id.read_direct_chunk((0,))[1]
    return header + struct.pack("<II", len(packed), len(plain)) + packed
