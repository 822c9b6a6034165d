"""The figures of a matching."""

from dataclasses import dataclass


def ratio(count: float, total: float) -> float | None:
    return count / total if total else None


@dataclass(frozen=True)
class Counts:
    """The part of `Totals` that is quick enough to follow a drag."""

    checked: int
    faces: int
    hits: int
    false_positives: int
    extras: int
    ignored: int
    eyeless_faces: int
    eyeless_hits: int
    accepted_faces: int
    accepted_hits: int

    @property
    def dr(self) -> float | None:
        """The detection rate: `hits` over `faces`, or None without faces."""
        return ratio(self.hits, self.faces)

    @property
    def dr_without_accepted(self) -> float | None:
        """The detection rate over the faces that were not accepted unchanged from a model."""
        return ratio(self.hits - self.accepted_hits, self.faces - self.accepted_faces)

    @property
    def false_positives_per_frame(self) -> float | None:
        """`false_positives` over `checked`."""
        return ratio(self.false_positives, self.checked)


@dataclass(frozen=True)
class Totals(Counts):
    """The figures over the scored frames: those that are both checked and analysed.

    Rates go from 0 to 1, and are None where there is nothing to divide by.

    Attributes
    ----------
    checked : int
        The scored frames.
    faces, hits : int
        The labels that are not ignored, and those found: at ED < 0.35 if they have two eyes, or
        else by a candidate on the head.
    false_positives, extras, ignored : int
        The other kept candidates: on no head, on a face, and on an ignored head.
    eyeless_faces, eyeless_hits : int
        Those of `faces` and `hits` that have fewer than two eyes.
    accepted_faces, accepted_hits : int
        Those of `faces` and `hits` that were taken unchanged from a model, which they flatter.
    heads, heads_found : int
        All labels, ignored ones included, and those with a kept candidate on them.
    box_hits, box_false_positives : int
        The kept candidates that match a face's box at IoU 0.5, and those that match no label's.
    ap50 : float or None
        Average precision at IoU 0.5, of the kept candidates: at the preset's thresholds.
    """

    heads: int
    heads_found: int
    box_hits: int
    box_false_positives: int
    ap50: float | None

    @property
    def precision(self) -> float | None:
        """The share of kept candidates that match a face at IoU 0.5, ignored heads apart."""
        return ratio(self.box_hits, self.box_hits + self.box_false_positives)

    @property
    def recall(self) -> float | None:
        """The share of faces that a kept candidate matches at IoU 0.5."""
        return ratio(self.box_hits, self.faces)
