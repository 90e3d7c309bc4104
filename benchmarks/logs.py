"""Measure reading and sorting a made-up event log in CSV. Prints a Markdown table.

    python benchmarks/logs.py --rows 10000000 --spellings iso american

Each log is read once, in a process of its own. A user has 20 events on average, over a year.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import print_table, run_process

SPELLINGS = {
    "iso": "%Y-%m-%d %H:%M:%S",
    "offset": "%Y-%m-%dT%H:%M:%S.%g+02:00",
    "american": "%-m/%-d/%Y %-I:%M %p",
    "mail": "%a, %d %b %Y %H:%M:%S GMT",
    "unix": "",
}
WRITE = """
import sys, duckdb
path, rows, pattern = sys.argv[1], int(sys.argv[2]), sys.argv[3]
seconds = "(1704067200 + hash(n, 1) % 31536000)::BIGINT"
time = f"strftime(make_timestamp({seconds} * 1000000), '{pattern}')" if pattern else seconds
duckdb.sql(f'''SELECT 'u' || hash(n, 2) % {rows // 20 + 1} AS user,
    'i' || hash(n, 3) % 50000 AS item, {time} AS time FROM range({rows}) AS rows(n)
''').write_csv(path)
"""
READ = """
import pathlib, sys, time, wordkin
log = wordkin.EventLog(sys.argv[1], item="item", group_by="user", order_by="time")
rows = sum(map(len, log))
pathlib.Path(sys.argv[2]).write_text(f"{rows:,} {time.process_time():.1f}")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--spellings", nargs="+", choices=SPELLINGS, default=list(SPELLINGS))
    options = parser.parse_args()
    table = [["Times", "Rows read", "CPU seconds", "Peak MB"]]
    with tempfile.TemporaryDirectory() as folder:
        log, result = Path(folder, "log.csv"), Path(folder, "result.txt")
        for name in options.spellings:
            run_process([sys.executable, "-c", WRITE, log, str(options.rows), SPELLINGS[name]])
            usage = run_process([sys.executable, "-c", READ, log, result])
            table.append([name, *result.read_text().split(), f"{usage.peak_mb:.0f}"])
    print_table(table)


if __name__ == "__main__":
    main()
