"""On how many cases each two runs gave different verdicts, counted without scoring either."""

from casebench.core.store.cache import cached
from casebench.core.store.workspace import Store

# A code is a run's place in the list, times three, plus its verdict. Cases with the same codes are paired up once.
_FLIPS = """
    WITH said AS (SELECT case_id, list_position($1::VARCHAR[], run) * 3 + coalesce(verdict::INTEGER, 2) AS code
                  FROM results WHERE trial = 1 AND list_contains($1::VARCHAR[], run)),
    contested AS (SELECT case_id FROM said GROUP BY case_id HAVING min(code % 3) < max(code % 3)),
    listed AS (SELECT list_sort(list(code)) AS codes FROM said SEMI JOIN contested USING (case_id) GROUP BY case_id),
    patterns AS (SELECT codes, count(*) AS cases FROM listed GROUP BY codes),
    firsts AS (SELECT codes, cases, unnest(codes) AS one FROM patterns),
    pairs AS (SELECT cases, one, unnest(codes) AS other FROM firsts)
    SELECT one // 3, other // 3, sum(cases) FROM pairs WHERE one < other AND one % 3 <> other % 3 GROUP BY ALL"""


@cached(4)
def count_flips(store: Store, runs: tuple[str, ...]) -> dict[tuple[str, str], int]:
    """By first trials. A pair is in the order of `runs`, and is left out if it never differs."""
    return {(runs[one - 1], runs[other - 1]): int(cases) for one, other, cases in store.work.rows(_FLIPS, list(runs))}
