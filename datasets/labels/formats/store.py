"""A label store or a backup, read as it is: whatever has become of its pictures."""

from collections import Counter
from pathlib import Path

from facesieve.core.text import counted
from facesieve.datasets.labels.formats.base import Entry, LabelFile, LabelFormat, ReadRequest
from facesieve.datasets.labels.store import FILE_NAME, LabelStore


def read(path: Path, _request: ReadRequest) -> LabelFile:
    rows = LabelStore(path).read()  # in the order in which they were written
    answered = {key for row in rows for key in row.record.state.answered}
    rows = [row for row in rows if row.record.owns_labels]
    rows = [row for row in rows if not answered or row.offer_key not in answered]
    file, later = LabelFile(is_ours=True), Counter(row.name for row in rows)
    if earlier := len(rows) - len(later):
        file.remarks.append(
            f"The labels of {counted(earlier, 'picture')} that others of the same name have "
            "replaced are under names that end in 'earlier'."
        )
    for row in rows:
        later[row.name] -= 1
        name = f"{row.name} ({later[row.name]} earlier)" if later[row.name] else row.name
        size = row.picture.size if all(row.picture.size) else None
        file.entries.append(Entry(name, row.record.state.labels, size))
    file.entries.sort(key=lambda entry: (len(entry.name), entry.name))
    return file


def store_in(path: Path) -> Path:
    """The store itself, if `path` is its folder."""
    return path / FILE_NAME if (path / FILE_NAME).is_file() else path


FORMAT = LabelFormat("store", "a label store", (".sqlite",), read)
