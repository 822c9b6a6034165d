import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from facesieve.datasets.cache import Cache


def value(number):
    return random.Random(number).randbytes(2000)


def fill(file, numbers, **options):
    with closing(Cache(file, **options)) as cache:
        for number in numbers:
            cache.update({str(number): value(number)})


def test_it_stays_near_its_limit_and_keeps_the_newest(tmp_path):
    fill(tmp_path / "cache", range(2000), limit=500_000)
    assert (tmp_path / "cache").stat().st_size < 600_000
    with closing(Cache(tmp_path / "cache")) as cache:
        assert (cache.get("0"), cache.get("1999")) == (None, value(1999))


@pytest.mark.parametrize("seed", range(12))
def test_damage_gives_a_miss_and_never_a_wrong_value(seed, tmp_path):
    file, rng = tmp_path / "cache", random.Random(seed)
    fill(file, range(40))
    content = bytearray(file.read_bytes())
    for _ in range(30):
        content[rng.randrange(len(content) if seed % 2 else 9000)] ^= 0xFF
    file.write_bytes(content[: rng.randrange(len(content))] if seed % 3 == 0 else content)
    with closing(Cache(file)) as cache:
        assert all(cache.get(str(n)) in (None, value(n)) for n in range(40))
        for _ in range(2):  # the first write may be the one that finds the damage
            cache.update({"new": b"1"})
        assert cache.get("new") == b"1"


def test_two_writers_lose_nothing(tmp_path):
    fill(tmp_path / "cache", [0])
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda first: fill(tmp_path / "cache", range(first, 400, 2)), (0, 1)))
    with closing(Cache(tmp_path / "cache")) as cache:
        assert all(cache.get(str(n)) == value(n) for n in range(400))


def test_a_folder_that_cannot_be_made_is_only_a_miss(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file" / "cache")
    cache.update({"key": b"1"})
    assert cache.get("key") is None
