"""The limit on scratch memory, which would otherwise grow as threads times rows."""

SCRATCH_BYTES = 1 << 30
FEWEST_AT_ONCE = 4  # so that the longest tables still gain from threads


def most_at_once(n_bytes: int) -> int:
    """How many tasks may run together, if each takes so much scratch memory."""
    return max(SCRATCH_BYTES // n_bytes, FEWEST_AT_ONCE)
