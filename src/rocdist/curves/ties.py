"""Single-pass counting of heavily tied scores in a hash table, which is faster than sorting."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocdist.curves.compiled import compile_loop
from rocdist.curves.counting import Counts, Floats

_MIN_ROW_COUNT = 2**14  # Below this, sorting is faster than setting up the table.
_ROWS_PER_SLOT = 16
_MAX_SLOT_COUNT = 2**16  # A larger table would exceed the CPU cache.
_SLOTS_PER_SCORE = 4


class TieTable(NamedTuple):
    """An open-addressing hash table with one slot per distinct signed score."""

    keys: Floats
    """The score in each slot, or NaN."""
    counts: Counts
    """The control and case counts in each slot, as two columns."""
    order: Counts
    """The indices of the occupied slots, by ascending score."""


def count_ties(is_case: NDArray[np.bool_], scores: Floats, sign: float) -> TieTable | None:
    """Count the controls and cases at each distinct value of `sign * scores`.

    Return None if `scores` has fewer than `_MIN_ROW_COUNT` rows, or if the number of distinct
    scores exceeds the table's capacity of one per `_SLOTS_PER_SCORE` slots.
    """
    if scores.size < _MIN_ROW_COUNT:
        return None
    slot_count = min(1 << (scores.size // _ROWS_PER_SLOT).bit_length(), _MAX_SLOT_COUNT)
    keys, counts = np.full(slot_count, np.nan), np.zeros((slot_count, 2), np.int64)
    if not _fill_tie_table(is_case, scores, sign, keys, counts):
        return None
    occupied_slots = np.flatnonzero(~np.isnan(keys))
    return TieTable(keys, counts, occupied_slots[np.argsort(keys[occupied_slots])])


def look_up_blocks(table: TieTable, scores: Floats, sign: float) -> Counts:
    """Return the rank of each of `scores` among the distinct scores in `table`."""
    ranks, blocks = np.empty(table.keys.size, np.int64), np.empty(scores.size, np.int64)
    ranks[table.order] = np.arange(table.order.size)
    _look_up_ranks(scores, sign, table.keys, ranks, blocks)
    return blocks


@compile_loop
def _find_slot(keys: Floats, score: float) -> np.uint64:
    """Return the index of `score` in `keys`, or of the empty slot at which to insert it."""
    bits = np.float64(score + 0.0).view(np.uint64)  # Adding 0 turns -0.0 into 0.0.
    hash_value = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    mask = np.uint64(keys.size - 1)
    slot = (hash_value >> np.uint64(44)) & mask
    while keys[slot] < score or keys[slot] > score:  # Neither holds in a free slot.
        slot = (slot + np.uint64(1)) & mask
    return slot


@compile_loop
def _fill_tie_table(
    is_case: NDArray[np.bool_], scores: Floats, sign: float, keys: Floats, counts: Counts
) -> bool:
    remaining_capacity = keys.size // _SLOTS_PER_SCORE
    for row in range(scores.size):
        score = sign * scores[row]
        slot = _find_slot(keys, score)
        if keys[slot] != score:
            if remaining_capacity == 0:
                return False
            keys[slot] = score
            remaining_capacity -= 1
        counts[slot, np.uint64(is_case[row])] += 1
    return True


@compile_loop
def _look_up_ranks(
    scores: Floats, sign: float, keys: Floats, ranks: Counts, blocks: Counts
) -> None:
    for row in range(scores.size):
        blocks[row] = ranks[_find_slot(keys, sign * scores[row])]
