"""What `oomdp benchmark` does."""

from typing import Any

from oomdp_lab.cli.progress import seed_progress
from oomdp_lab.streams import tell


def benchmark(games: list[str], **options: Any) -> tuple[dict[str, Any], str]:
    """Run the benchmark, report its problems on stderr, and return its JSON and its text."""
    # Imported here, so that other commands do not wait for matplotlib.
    from oomdp_lab.benchmarking import running, tables

    try:
        with seed_progress() as progress:
            summary = running.benchmark(games, progress=progress, **options)
    except KeyboardInterrupt:
        tell("interrupted; seeds and checkpoints are kept, and the same command goes on")
        raise
    if rows := summary.get("sweep"):
        for row in rows:
            for line in tables.problems(row):
                tell(f"{tables.assignments(row['settings'])}: {line}")
        where = f"The table, and a whole benchmark for each row, are in {summary['out']}"
        return summary, "\n".join([*tables.sweep_table(rows), "", where])
    for line in tables.problems(summary):
        tell(line)
    where = f"The table beside published agents, the CSV, plots and runs are in {summary['out']}"
    return summary, f"{tables.as_text(summary)}\n{where}"
