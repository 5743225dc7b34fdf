"""Growing basins into regions, by joining the cheapest pair of neighbours again and again."""

import numpy as np

from segtool.data.arrays import Float32, Int32
from segtool.frozen import frozen
from segtool.modes.objects.graph import Borders
from segtool.numerics.compiler import callee, kernel

LEAST_DISTANCE = np.float32(0.001)  # so that a strong edge keeps even like regions apart for a while
FLAT_PRICE = 1e-4  # a border that was cheaper than this parts nothing that can be seen
LARGE_SHARE = 0.02  # of the image


@frozen
class Merges:
    """The order in which regions were joined."""

    pairs: Int32  # (merges, 2): the region that was kept, and the one that it took in
    prices: Float32  # (merges,), not falling: the highest price paid so far
    regions: int  # before any merge

    def owners(self, price: float) -> Int32:
        """Return the region, from 0, in which each of the first ones lies after the merges below this price."""
        owners, steps = np.arange(self.regions, dtype=np.int32), np.searchsorted(self.prices, price)
        owners[self.pairs[:steps, 1]] = self.pairs[:steps, 0]
        numbers = np.cumsum(owners == np.arange(self.regions), dtype=np.int32) - 1
        while not np.array_equal(owners, further := owners[owners]):
            owners = further
        return numbers[owners]


def merge_regions(
    borders: Borders, points: Float32, shares: Float32, stop_price: float, least_large: int = 1
) -> Merges:
    """Merge regions that have these (regions, dimensions) mean values and shares of the image, up to a price.

    The price of a pair is  d² · e² · √(s / c),  where d is the distance of their means, e the mean edge strength on
    their border, s = ab / (a + b) is Ward's factor of their shares, and c the largest part of either's outline that the
    border makes up. So small, like, faintly parted and enclosed regions go first. Two large regions stay apart
    if fewer than `least_large` would be left, so that an image of one small thing on a ground still has parts.
    """
    count, ends = len(shares), borders.pairs.ravel().copy()
    outlines = np.bincount(ends, borders.lengths.repeat(2), count)
    regions = np.column_stack([shares, outlines, points]).astype(np.float32)
    sums = np.column_stack([borders.lengths, borders.strengths])
    queue = np.full(2 << len(sums).bit_length(), np.inf, np.float32)
    firsts, seen = np.full((2, count), -1, np.int32)
    pairs, prices = np.empty((count, 2), np.int32), np.empty(count, np.float32)
    steps = _merge(
        stop_price, least_large, regions, ends, sums, queue, firsts, np.empty_like(ends), seen, pairs, prices
    )
    return Merges(pairs[:steps], np.maximum.accumulate(prices[:steps]), count)


@callee
def _price(regions: Float32, one: int, other: int, length: float, strength: float) -> float:
    distance = LEAST_DISTANCE
    for axis in range(2, regions.shape[1]):
        distance += (regions[one, axis] - regions[other, axis]) ** 2
    size = regions[one, 0] * regions[other, 0] / (regions[one, 0] + regions[other, 0])
    return distance * (strength / length) ** 2 * np.sqrt(size * min(regions[one, 1], regions[other, 1]) / length)


@callee
def _offer(queue: Float32, border: int, price: float) -> None:
    """The queue is a tournament: its second half holds each border's price, and node n the least of 2n and 2n + 1."""
    node = len(queue) // 2 + border
    queue[node] = price
    while node > 1 and queue[node >> 1] != min(queue[node], queue[node ^ 1]):
        queue[node >> 1] = min(queue[node], queue[node ^ 1])
        node >>= 1


@kernel("i8(f4, i8, f4[:, ::1], i4[::1], f4[:, ::1], f4[::1], i4[::1], i4[::1], i4[::1], i4[:, ::1], f4[::1])")
def _merge(
    stop_price: float,
    least_large: int,
    regions: Float32,  # each one's share, outline and means
    ends: Int32,  # border b lies between regions ends[2b] and ends[2b + 1]
    sums: Float32,  # each border's length and strength
    queue: Float32,
    firsts: Int32,  # with `nexts`, a linked list of each region's ends
    nexts: Int32,
    seen: Int32,  # for each neighbour of the joined pair, the border that it keeps
    pairs: Int32,
    prices: Float32,
) -> int:
    for end in range(len(ends)):
        nexts[end], firsts[ends[end]] = firsts[ends[end]], end
    for border in range(len(sums)):
        _offer(queue, border, _price(regions, ends[2 * border], ends[2 * border + 1], sums[border, 0], sums[border, 1]))
    steps, offers, large = 0, len(queue) // 2, 0
    for region in range(len(regions)):
        large += regions[region, 0] >= LARGE_SHARE
    while queue[1] < stop_price:
        node = 1
        while node < offers:
            node = 2 * node + (queue[2 * node + 1] < queue[2 * node])
        cheapest = node - offers
        kept, taken = ends[2 * cheapest], ends[2 * cheapest + 1]
        price, large_ones = queue[1], int(regions[kept, 0] >= LARGE_SHARE) + int(regions[taken, 0] >= LARGE_SHARE)
        _offer(queue, cheapest, np.inf)
        if large_ones == 2 and large <= least_large and price >= FLAT_PRICE:
            continue
        pairs[steps, 0], pairs[steps, 1], prices[steps] = kept, taken, price
        steps += 1

        regions[kept, 0] += regions[taken, 0]
        large += int(regions[kept, 0] >= LARGE_SHARE) - large_ones
        regions[kept, 1] += regions[taken, 1] - 2 * sums[cheapest, 0]
        for axis in range(2, regions.shape[1]):
            regions[kept, axis] += (regions[taken, axis] - regions[kept, axis]) * regions[taken, 0] / regions[kept, 0]

        joined = -1
        for region in (kept, taken):
            following = firsts[region]
            while following >= 0:
                end, following = following, nexts[following]
                border, neighbour = end >> 1, ends[end ^ 1]
                if queue[offers + border] == np.inf:
                    continue
                if seen[neighbour] < 0:
                    seen[neighbour], ends[end], nexts[end], joined = border, kept, joined, end
                else:
                    sums[seen[neighbour], 0] += sums[border, 0]
                    sums[seen[neighbour], 1] += sums[border, 1]
                    _offer(queue, border, np.inf)

        firsts[kept] = end = joined
        while end >= 0:
            border, neighbour = end >> 1, ends[end ^ 1]
            seen[neighbour], end = -1, nexts[end]
            _offer(queue, border, _price(regions, kept, neighbour, sums[border, 0], sums[border, 1]))
    return steps
