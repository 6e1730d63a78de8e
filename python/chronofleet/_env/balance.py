"""Which environments should change workers, so that none keeps the others waiting."""

from collections.abc import Collection, Mapping, Sequence

# A move costs a build, so the slowest worker must exceed the mean by this share and these seconds.
_LEAST_SHARE = 0.2
_LEAST_SECONDS = 2e-4


def moves_that_balance(
    shards: Sequence[Sequence[int]], costs: Mapping[int, float], free: Collection[int]
) -> dict[int, int]:
    """The new worker of each that moves. Only the `free` ones may, and no worker is left empty."""
    loads = [sum(costs[index] for index in shard) for shard in shards]
    before, sizes = max(loads), [len(shard) for shard in shards]
    if before - sum(loads) / len(loads) < max(_LEAST_SHARE * before, _LEAST_SECONDS):
        return {}
    moves: dict[int, int] = {}
    left = [[index for index in shard if index in free] for shard in shards]
    # Each move goes from the busiest worker that can spare one, to the idlest.
    while True:
        idlest = loads.index(min(loads))
        gains = [
            (loads[own], min(costs[index], loads[own] - loads[idlest] - costs[index]), index, own)
            for own, indices in enumerate(left)
            for index in indices
            if sizes[own] > 1
        ]
        worthwhile = [each for each in gains if each[1] > _LEAST_SHARE * before / max(sizes)]
        if not worthwhile:
            return moves
        _, _, index, own = max(worthwhile)
        moves[index] = idlest
        left[own].remove(index)
        for number, sign in ((own, -1), (idlest, 1)):
            loads[number] += sign * costs[index]
            sizes[number] += sign
