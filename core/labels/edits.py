"""Replaying an edit on labels that someone else has changed meanwhile."""

from collections import Counter
from dataclasses import replace
from itertools import zip_longest

from facesieve.core.labels.faces import Face, FrameLabels


def replay(before: FrameLabels, after: FrameLabels, *, onto: FrameLabels) -> FrameLabels:
    """Make the change from `before` to `after` in `onto`, and keep the rest of `onto`.

    Where both changed one face or the note, both versions are kept.
    """
    if onto == before:
        return after
    result = _replay(before, after, onto, keep_both=True)
    if after.note not in (before.note, result.note):
        return replace(result, note="\n".join(filter(None, (onto.note, after.note))))
    return result


def replay_untouched(before: FrameLabels, after: FrameLabels, *, onto: FrameLabels) -> FrameLabels:
    """Like `replay`, but what the other has changed stays as they left it. For undo and redo."""
    return after if onto == before else _replay(before, after, onto, keep_both=False)


def _replay(
    before: FrameLabels, after: FrameLabels, onto: FrameLabels, *, keep_both: bool
) -> FrameLabels:
    faces = list(onto.faces)
    for old, new in zip_longest(_only_in(before, after), _only_in(after, before)):
        if old in faces:
            place = faces.index(old)
            del faces[place]
        elif old is None or keep_both:
            place = len(faces)
        else:
            continue
        if new is not None and not any(_coincide(new, face) for face in faces):
            faces.insert(place, new)
    return FrameLabels(
        tuple(faces),
        checked=after.checked if onto.checked == before.checked else onto.checked,
        flagged=after.flagged if onto.flagged == before.flagged else onto.flagged,
        note=after.note if onto.note == before.note else onto.note,
    )


def _only_in(one: FrameLabels, other: FrameLabels) -> list[Face]:
    return list((Counter(one.faces) - Counter(other.faces)).elements())


def _coincide(one: Face, other: Face) -> bool:
    return replace(one, origin=other.origin, labeller=other.labeller) == other
