"""Which tracks and fills belong together, and which person each of their heads is."""

import numpy as np

from facesieve.core.people.heads import NONE
from facesieve.core.tracking.tracks import Tracks


def joined_chains(
    tracks: Tracks, fill_of: np.ndarray, track_under: np.ndarray, label_under: np.ndarray
) -> np.ndarray:
    """A chain for each head of `tracks`, and then for each filled head.

    A fill is joined with the tracks that it touches, and with other fills on the same label. Two
    tracks that share a frame are two heads, and stay apart.
    """
    parents: dict[int, int] = {}
    frames: dict[int, np.ndarray] = {}

    def root(node: int) -> int:
        while node in parents:
            node = parents[node]
        return node

    def frames_of(node: int) -> np.ndarray:
        own = tracks[node].frames if node < len(tracks) else np.empty(0, int)
        return frames.get(node, own)

    def join(one: int, other: int) -> None:
        one, other = sorted((root(one), root(other)))
        if one == other:
            return
        if len(added := frames_of(other)):
            if np.isin(added, frames_of(one)).any():
                return
            frames[one] = np.concatenate([frames_of(one), added])
        parents[other] = one

    nodes = len(tracks) + fill_of
    first_on: dict[int, int] = {}
    touches = zip(nodes.tolist(), track_under.tolist(), label_under.tolist(), strict=True)
    for node, track, label in dict.fromkeys(touches):
        if track != NONE:
            join(node, track)
        if label != NONE:
            join(node, first_on.setdefault(label, node))
    roots = np.arange(len(tracks) + fill_of.max(initial=NONE) + 1)
    roots[list(parents)] = [root(node) for node in parents]
    return roots[np.concatenate([tracks.track, nodes])]


def owners(
    frames: np.ndarray,
    chain: np.ndarray,
    label: np.ndarray,
    label_frames: np.ndarray,
    person_of: np.ndarray,
) -> np.ndarray:
    """The person of each head, or NONE. The heads are sorted by chain and frame.

    It is that of the chain's nearest named label. A name does not reach past a frame in which its
    person is labelled elsewhere, and a person has one head in a frame.
    """
    named = np.append(person_of, NONE)[label]
    count = max(frames.max(initial=0), label_frames.max(initial=0)) + 1
    taken = (person_of * count + label_frames)[person_of != NONE]
    owner, distance = named.copy(), np.where(named != NONE, 0, count)
    places = np.arange(len(frames))
    for rows in (places, places[::-1]):
        source = np.maximum.accumulate(np.where(named[rows] != NONE, places, NONE))
        person = named[rows[source]]
        is_elsewhere = (source != places) & np.isin(person * count + frames[rows], taken)
        blocked = np.maximum.accumulate(np.where(is_elsewhere, places, NONE))
        apart = abs(frames[rows] - frames[rows[source]])
        reaches = (source > blocked) & (chain[rows[source]] == chain[rows])
        reaches &= apart < distance[rows]
        owner[rows[reaches]], distance[rows[reaches]] = person[reaches], apart[reaches]
    guessed = np.flatnonzero((owner != NONE) & (named == NONE))
    guessed = guessed[np.argsort(distance[guessed], kind="stable")]
    nearest = np.unique(owner[guessed] * count + frames[guessed], return_index=True)[1]
    owner[np.delete(guessed, nearest)] = NONE
    return owner
