"""Majority votes among neighbours, for every k at once.

A vote grows by one neighbour at a time. Only that neighbour's class gains, so it either takes the
lead alone, joins the leaders, or changes nothing. `count_errors` and `vote_losses` follow many
labellings of the same points side by side, one to a lane. `count_wins` follows a single labelling,
with a row to each lane. With many classes, a step costs the same however many there are.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, InputError, Ints, Rng, whole_number
from verify.compiled import inlined, kernel
from verify.neighbours.chance import draw_below
from verify.neighbours.lanes import (
    LANES,
    bits,
    count_bits,
    first_bit,
    gather,
    greater,
    keep_rolled,
    lanes,
    lesser,
    load,
    numbered,
    scatter,
    store,
    where,
)

COIN_SIDES = 2**15  # twice it fits in 16 bits; every toss is fair to within 1 / COIN_SIDES
LONGEST_VOTE = 2**16 - 1  # what a lane can count

# Up to these numbers of classes, a step for each class is quicker than one for each lane.
_FEW_CLASSES, _FEW_LOSSES = 22, 4


def draw_coins(rng: Rng, shape: int | tuple[int, ...]) -> NDArray[np.uint16]:
    """Coins for vote ties: a label among t tied leaders wins iff coin * t < COIN_SIDES."""
    count = int(np.prod(shape))
    words = rng.integers(2**64, size=-(-count // 4), dtype=np.uint64)  # four coins from each
    coins = words.view(np.uint16)[:count]
    coins >>= 1
    return coins.reshape(shape)


def count_errors(rows: Ints, neighbours: Ints, labels: Ints, classes: int, coins: Ints) -> Ints:
    """Leave-one-out errors among `rows`, as (labellings, k), with one coin per row and labelling.

    `labels` is (n, labellings), `neighbours` is (rows, k) and `coins` is (rows, labellings).
    """
    neighbours, labels = _for_lanes(neighbours, labels, classes)
    _expect_shape("rows", rows, (len(neighbours),))
    _expect_shape("coins", coins, (len(neighbours), labels.shape[1]))
    # Taken first, the rows' own labels bring most of their neighbours' into the cache.
    owns, coins = labels.take(rows, axis=0), np.ascontiguousarray(coins, np.uint16)
    wrong = _lane_totals(neighbours, labels, np.uint32)
    _count_wrong(owns, neighbours, labels, coins, np.empty((classes, LANES), np.uint16), wrong)
    return _by_labelling(wrong, labels).astype(np.int64)


def vote_losses(neighbours: Ints, labels: Ints, losses: Floats) -> Floats:
    """The sum over test points i of losses[i, winner], as (labellings, k). Ties are averaged."""
    classes = losses.shape[-1]
    neighbours, labels = _for_lanes(neighbours, labels, classes)
    _expect_shape("losses", losses, (len(neighbours), classes))
    losses = np.ascontiguousarray(losses, np.float64)
    totals = _lane_totals(neighbours, labels, np.float64)
    _sum_losses(neighbours, labels, losses, np.empty((classes, LANES), np.uint16), totals)
    return _by_labelling(totals, labels)


@kernel
def count_wins(
    rows: Ints, neighbours: Ints, labels: Ints, coins: Ints, votes: Ints, wins: Ints
) -> None:
    """Add to wins[t - 1, k - 1] the rows whose label is among t leaders and wins the toss.

    `labels` is (n,). `votes` is scratch space: 32-bit zeros, of shape (classes, LANES).
    """
    k_max = neighbours.shape[1]
    voters, tied = np.zeros((k_max + 2, LANES), np.int32), np.empty(LANES, np.int32)
    for first in range(0, len(rows), LANES):
        size = min(LANES, len(rows) - first)
        for lane in range(size):
            i = np.uintp(first + lane)
            for k in range(k_max):
                keep_rolled()
                voters[k, lane] = labels[np.uintp(neighbours[i, k])]
            voters[k_max, lane], voters[k_max + 1, lane] = labels[rows[i]], coins[i]
        own, coin = load(voters, k_max * LANES), load(voters, (k_max + 1) * LANES)
        most = own_votes = leaders = lanes(0, np.int32)
        for k in range(k_max):
            label = load(voters, k * LANES)
            count = _add_vote(votes, label)
            leaders = where(count > most, 1, leaders + (count == most))
            most, own_votes = greater(count, most), own_votes + (label == own)
            leading = bits(own_votes == most) & (1 << size) - 1
            store(tied, 0, leaders)
            while leading:
                t = tied[np.uintp(first_bit(leading))]
                among = leading & bits(leaders == t)
                wins[t - 1, k] += count_bits(among & bits(coin * min(t, COIN_SIDES) < COIN_SIDES))
                leading ^= among
        if len(votes) <= LANES:
            _clear(votes)
        else:
            for k in range(k_max):
                scatter(votes, _cells(votes, load(voters, k * LANES)), 0)


def _expect_shape(name: str, array: NDArray[Any], shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}. Use shape {shape}.")


def _for_lanes(neighbours: Ints, labels: Ints, classes: int) -> tuple[Ints, Ints]:
    whole_number("k", neighbours.shape[1], 1, LONGEST_VOTE)
    whole_number("classes", classes, 1, LONGEST_VOTE)
    return np.ascontiguousarray(neighbours, np.intp), np.ascontiguousarray(labels)


def _lane_totals(neighbours: Ints, labels: Ints, dtype: type) -> NDArray[Any]:
    return np.zeros((-(-labels.shape[1] // LANES), neighbours.shape[1], LANES), dtype)


def _by_labelling(totals: NDArray[Any], labels: Ints) -> NDArray[Any]:
    return totals.transpose(0, 2, 1).reshape(-1, totals.shape[1])[: labels.shape[1]]


@inlined
def _columns(table: Ints, row: int, group: int, spare: Ints) -> Any:
    """One group of a row's columns. Lanes past the row's end hold values that nobody reads."""
    start = row * table.shape[1] + group * LANES
    if start + LANES <= table.size:
        return lanes(load(table, start), np.uint16)
    for lane in range(table.size - start):
        spare[lane] = table.flat[start + lane]
    return load(spare, 0)


@inlined
def _clear(votes: Ints) -> None:
    for c in range(len(votes)):
        keep_rolled()
        store(votes, c * LANES, 0)


@inlined
def _cells(votes: Ints, label: Any) -> Any:
    """Where each lane counts its label. A lane past the row's end may hold any label."""
    return lanes(lesser(label, len(votes) - 1), np.int32) * LANES + numbered()


@inlined
def _add_vote(votes: Ints, label: Any) -> Any:
    """Give each lane's `label` one more vote, and return how many it now has."""
    if len(votes) > _FEW_CLASSES:
        at = _cells(votes, label)
        count = gather(votes, at) + 1
        scatter(votes, at, count)
        return count
    count = label
    for c in range(len(votes)):
        keep_rolled()
        chosen = label == c
        total = load(votes, c * LANES) + chosen
        store(votes, c * LANES, total)
        count = where(chosen, total, count)
    return count


@inlined
def _look_up(losses: Floats, label: Any) -> Any:
    """The loss of each lane's `label`."""
    if len(losses) > _FEW_LOSSES:
        return gather(losses, lesser(label, len(losses) - 1))
    loss = lanes(losses[0], np.float64)
    for c in range(1, len(losses)):
        keep_rolled()
        loss = where(label == c, losses[c], loss)
    return loss


@kernel
def _count_wrong(
    owns: Ints, neighbours: Ints, labels: Ints, coins: Ints, votes: Ints, wrong: Ints
) -> None:
    spare = np.zeros(LANES, np.uint16)
    k_max = neighbours.shape[1]
    for i in range(len(owns)):
        for group in range(len(wrong)):
            own, coin = _columns(owns, i, group, spare), _columns(coins, i, group, spare)
            _clear(votes)
            most = own_votes = toss = lanes(0, np.uint16)  # toss is coin * leaders, saturated
            for k in range(k_max):
                label = _columns(labels, neighbours[i, k], group, spare)
                count = _add_vote(votes, label)
                # No two masks are combined, since most CPUs would have to repack them.
                toss = where(count == most, lesser(toss, COIN_SIDES) + coin, toss)
                toss = where(count > most, coin, toss)
                most, own_votes = greater(count, most), own_votes + (label == own)
                lost = where(own_votes == most, toss / COIN_SIDES, lanes(1, np.uint16))
                at = (group * k_max + k) * LANES
                store(wrong, at, load(wrong, at) + lost)


@kernel
def _sum_losses(
    neighbours: Ints, labels: Ints, losses: Floats, votes: Ints, totals: Floats
) -> None:
    spare = np.zeros(LANES, np.uint16)
    k_max = neighbours.shape[1]
    for i in range(len(neighbours)):
        for group in range(len(totals)):
            _clear(votes)
            most = leaders = lanes(0, np.uint16)
            leaders_loss = lanes(0, np.float64)
            for k in range(k_max):
                label = _columns(labels, neighbours[i, k], group, spare)
                count = _add_vote(votes, label)
                loss = _look_up(losses[i], label)
                leaders_loss = where(count == most, leaders_loss + loss, leaders_loss)
                leaders_loss = where(count > most, loss, leaders_loss)
                leaders = where(count > most, 1, leaders + (count == most))
                most = where(count > most, count, most)
                at = (group * k_max + k) * LANES
                store(totals, at, load(totals, at) + leaders_loss / leaders)


@kernel
def share_votes(rows: Ints, neighbours: Ints, labels: Ints, keys: Ints, shares: Floats) -> None:
    """Fill these rows of `shares` with each class's share of the vote. A row's key tosses its ties.

    The winner of a toss takes 1e-9 from each other leader, so that it has the largest share.
    """
    k = neighbours.shape[1]
    for i, row in enumerate(rows):
        most = 0.0
        for neighbour in neighbours[i]:
            label = labels[np.uintp(neighbour)]
            shares[row, label] += 1
            most = max(most, shares[row, label])
        leaders = 0
        for c in range(shares.shape[1]):
            leaders += shares[row, c] == most
        toss = draw_below(leaders, keys[row], 0)
        for c in range(shares.shape[1]):
            leads = shares[row, c] == most
            shares[row, c] = shares[row, c] / k + 1e-9 * leads * (leaders * (toss == 0) - 1)
            toss -= leads


@kernel
def weighted_winners(
    neighbours: Ints, labels: Ints, classes: int, weights: Floats, voters: Ints, coins: Ints
) -> NDArray[np.uint8]:
    """The class with the most weight, for each query and labelling. A coin picks among ties.

    In labelling b, only the first voters[b] neighbours vote.
    """
    winners, spare = np.empty(coins.shape, np.uint8), np.zeros(LANES, np.uint16)
    tally = np.empty((classes, -(-len(voters) // LANES) * LANES))
    rounding, totals = 1e-13 * np.abs(weights).sum(), np.cumsum(weights)
    side_by_side = voters.min() * (classes <= 4)  # a pass for each class, over all the labellings
    for i in range(len(neighbours)):
        tally[:] = 0.0
        for c in range(1, classes if side_by_side else 0):
            _add_weights(neighbours[i, :side_by_side], labels, c, weights, spare, tally[c])
        for b in range(len(voters) if side_by_side else 0):
            tally[0, b] = totals[side_by_side - 1]
            for c in range(1, classes):
                tally[0, b] -= tally[c, b]
        for k in range(side_by_side, voters.max()):
            row, weight = labels[neighbours[i, k]], weights[k]
            for b in range(len(voters)):
                tally[row[b], b] += weight * (k < voters[b])
        for first in range(0, len(voters), LANES):
            coin = lanes(_columns(coins, i, first // LANES, spare), np.int32)
            store(spare, 0, _heaviest(tally, first, rounding, coin))
            for lane in range(min(LANES, len(voters) - first)):
                winners[i, first + lane] = spare[lane]
    return winners


@inlined
def _heaviest(tally: Floats, first: int, rounding: float, coin: Any) -> Any:
    """The class that wins in each of the columns from `first` on."""
    most, winner = load(tally, first), lanes(0, np.int32)
    for c in range(1, len(tally)):
        most = greater(load(tally[c], first), most)
    enough, leaders = most - rounding, winner
    for c in range(len(tally)):
        leaders = leaders + (enough <= load(tally[c], first))
    toss = coin * leaders / COIN_SIDES  # how many leaders to pass over
    for c in range(len(tally)):
        leads = enough <= load(tally[c], first)
        winner, toss = where(leads & (toss == 0), c, winner), toss - leads
    return winner


@inlined
def _add_weights(
    rows: Ints, labels: Ints, label: int, weights: Floats, spare: Ints, tally: Floats
) -> None:
    for group in range(len(tally) // LANES):
        total = lanes(0, np.float64)
        for k in range(len(rows)):
            total = where(
                _columns(labels, rows[k], group, spare) == label, total + weights[k], total
            )
        store(tally, group * LANES, total)
