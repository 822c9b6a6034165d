"""What Herrera's toolbox calibrates on: 0000-c1.jpg beside raw disparity in 0000-d.pgm."""

from facesieve.datasets.files.pictures import read_colour, read_depth
from facesieve.datasets.recordings.camera_files import use_one_of
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.listing import Listing, file_stream
from facesieve.datasets.recordings.names import Folder, pair_by_name


def read(folder: Folder, _choices: Choices) -> Listing | None:
    depth, colour = folder.ending("-d.pgm"), folder.ending("-c1.jpg", "-c1.png", "-c1.ppm")
    if not depth or not colour:
        return None
    colour_keys, depth_keys = ([n.rpartition("-")[0] for n in names] for names in (colour, depth))
    listing = Listing(
        "herrera",
        folder.path,
        file_stream(folder.path, colour, read_colour),
        file_stream(folder.path, depth, read_depth),
        pair_by_name(colour_keys, depth_keys),
        unit="disparity",
        unit_origin="as Herrera's toolbox records",
        registered=False,
    )
    use_one_of(listing, folder, folder.ending(".mat") or folder.ending(".yml", ".yml.gz"))
    return listing
