"""Measure the tables of docs/performance.md on this machine, and write them into the page.

    python benchmarks/page.py DATA [--tables training subwords]

page_tables.py lists the commands. Each one's rows are kept in the results file as soon as it ends,
so a run that is stopped goes on where it was. A chosen table that is not in that file is marked as
not measured. Any other keeps what the page shows for it, and the name of its machine.
"""

import argparse
import hashlib
import itertools
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata, util
from pathlib import Path
from typing import TypedDict

from llvmlite import binding
from measure import fair_environment, markdown_table
from page_tables import CORPUS, TABLES, WORDING, Table

import wordkin
from wordkin.core.machine import usable_cores
from wordkin.storage.files import open_read

SCRIPTS = Path(__file__).resolve().parent
EVERY_TABLE = "Every table was measured on: "
Setup = dict[str, str]


class Result(TypedDict):
    table: str
    rows: list[list[str]]  # the header comes first
    setup: Setup


Results = dict[str, Result]  # by `key_of`


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    features = binding.get_host_cpu_features()
    extensions = {"avx512f": "AVX-512", "avx2": "AVX2", "neon": "NEON"}
    widest = next((name for flag, name in extensions.items() if features.get(flag)), "plain")
    name = named[1] if named else platform.machine()
    return f"{name} ({binding.get_host_cpu_name()}, {widest}), {usable_cores()} cores"


def source_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(wordkin.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:8]


def current_setup() -> Setup:
    """All that figures must share if they are to stand on one page."""
    versions = [f"Python {platform.python_version()}"]
    for name in ("NumPy", "Numba", "gensim"):
        if util.find_spec(name.lower()):
            versions.append(f"{name} {metadata.version(name)}")
    return {
        "machine": f"{processor()}, {platform.system()}",
        "source": f"wordkin {wordkin.__version__}, whose source has the digest {source_digest()}",
        "versions": ", ".join(versions),
    }


def key_of(command: str, table: Table, data: Path) -> str:
    """The sizes of the files are part of it, so that other data are measured again."""
    sizes = [path.stat().st_size for pattern in table.files for path in sorted(data.glob(pattern))]
    return f"{command} {sizes}"


def what_is_missing(table: Table, data: Path) -> str | None:
    missing = [f"the file `{name}`" for name in table.files if not any(data.glob(name))]
    missing += [f"the module `{name}`" for name in table.modules if not util.find_spec(name)]
    missing += [f"the program `{name}`" for name in table.programs if not shutil.which(name)]
    return "it needs " + " and ".join(missing) if missing else None


def prepare_corpus(data: Path, folder: Path) -> dict[str, Path]:
    """The paths that commands name. The peers cannot read a compressed corpus."""
    paths = {"data": data, "corpus": folder / "english.txt", "fifth": folder / "fifth.txt"}
    if stored := sorted(data.glob(CORPUS)):
        with open_read(stored[0]) as source, paths["corpus"].open("wb") as target:
            shutil.copyfileobj(source, target)
        with paths["corpus"].open("rb") as lines, paths["fifth"].open("wb") as target:
            target.writelines(itertools.islice(lines, 0, None, 5))
    return paths


def run_command(command: str, paths: dict[str, Path]) -> list[list[str]] | None:
    """The table that it prints, or None if it fails."""
    script, *arguments = (word.format(**paths) for word in command.split())
    ended = subprocess.run(
        [sys.executable, SCRIPTS / script, *arguments],
        env=fair_environment(),
        stdout=subprocess.PIPE,
        text=True,
    )
    lines = [line for line in ended.stdout.splitlines() if line.startswith("|")]
    if ended.returncode or len(lines) < 3:
        return None
    print("\n".join(lines), flush=True)
    header, _rule, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [header, *rows]


def save(results: Results, path: Path) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(results, indent=1), encoding="utf-8")
    draft.replace(path)


def refuse_to_mix(results: Results, setup: Setup, path: Path) -> None:
    changes = {
        f"  then: {result['setup'][name]}\n  now:  {value}"
        for result in results.values()
        for name, value in setup.items()
        if result["setup"][name] != value
    }
    if changes:
        sys.exit(
            f"{path} holds results from another machine or of other code:\n"
            + "\n".join(sorted(changes))
            + "\nGive --afresh, without --tables, to measure all again, or --go-on to keep them."
            + "\nWith make, that is OPTIONS=--afresh or OPTIONS=--go-on."
        )


def measure(results: Results, setup: Setup, options: argparse.Namespace) -> list[str]:
    """Add what the results lack of the chosen tables. Returns the commands that failed."""
    due = []
    for name in options.tables:
        table = TABLES[name]
        keys = {command: key_of(command, table, options.data) for command in table.commands}
        lacking = [(name, command, key) for command, key in keys.items() if key not in results]
        if lacking and (reason := what_is_missing(table, options.data)):
            print(f"Skipping {name}: {reason}", flush=True)
        else:
            due += lacking
    if not due:
        return []

    failed = []
    with tempfile.TemporaryDirectory() as folder:
        paths = prepare_corpus(options.data, Path(folder))
        for number, (name, command, key) in enumerate(due, 1):
            print(f"[{number}/{len(due)}] {name}: {command}", flush=True)
            if rows := run_command(command, paths):
                results[key] = Result(table=name, rows=rows, setup=setup)
                save(results, options.results)
            else:
                failed.append(command)
    return failed


def page_table(parts: list[Result]) -> str:
    """A name that a row shares with the row above is given once."""
    rows = [parts[0]["rows"][0], *(row for part in parts for row in part["rows"][1:])]
    worded = [[WORDING.get(cell, cell) for cell in row] for row in rows]
    for place in range(1, len(rows)):
        if rows[place][0] == rows[place - 1][0]:
            worded[place][0] = ""
    return markdown_table(worded)


def setups_on_page(page: Path) -> dict[str, list[str]]:
    """Where the page says that each table was measured."""
    block = page.read_text("utf-8").partition("<!-- end: setup -->")[0]
    block = block.partition("<!-- bench: setup -->")[2]
    if common := re.search(rf"{EVERY_TABLE}(.+)\.", block):
        return {name: [common[1]] for name in TABLES}
    setups: dict[str, list[str]] = {}
    for names, setup in re.findall(r"^- (.+?): (.+)\.$", block, re.MULTILINE):
        for name in names.split(", "):
            setups.setdefault(name, []).append(setup)
    return setups


def page_blocks(results: Results, data: Path, kept: dict[str, list[str]]) -> dict[str, str]:
    """The text for each pair of markers: the tables, and under "setup" where they were measured.

    `kept` has the setups of the tables that stay as they are, unless the results hold them.
    """
    blocks: dict[str, str] = {}
    tables_by_setup: dict[str, list[str]] = {}
    for name, table in TABLES.items():
        keys = [key_of(command, table, data) for command in table.commands]
        if not all(key in results for key in keys):
            for setup in kept.get(name, ()):
                tables_by_setup.setdefault(setup, []).append(name)
            if name not in kept:
                reason = what_is_missing(table, data) or "`make bench` has not finished this table"
                blocks[name] = f"Not measured: {reason}."
            continue
        blocks[name] = page_table([results[key] for key in keys])
        for setup in dict.fromkeys("; ".join(results[key]["setup"].values()) for key in keys):
            tables_by_setup.setdefault(setup, []).append(name)
    if len(tables_by_setup) == 1:
        blocks["setup"] = f"{EVERY_TABLE}{next(iter(tables_by_setup))}."
    else:
        lines = [f"- {', '.join(names)}: {setup}." for setup, names in tables_by_setup.items()]
        blocks["setup"] = "\n".join(lines) or "Not measured: there is no table."
    return blocks


def write_page(page: Path, blocks: dict[str, str]) -> None:
    text = page.read_text("utf-8")
    for name, block in blocks.items():
        start, end = f"<!-- bench: {name} -->", f"<!-- end: {name} -->"
        before, _, rest = text.partition(start)
        _, is_marked, after = rest.partition(end)
        if is_marked:
            text = f"{before}{start}\n\n{block}\n\n{end}{after}"
        else:
            print(f"{page} has no markers {start} and {end}, for:\n{block}")
    page.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/performance.md describes")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--afresh", action="store_true", help="forget these tables' results first")
    mixing = "keep results from another machine or of other code; the page names each"
    parser.add_argument("--go-on", action="store_true", help=mixing)
    parser.add_argument("--results", type=Path, default=SCRIPTS / "results.json")
    parser.add_argument("--page", type=Path, default=SCRIPTS.parent / "docs" / "performance.md")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder: name the data, as in make bench DATA=FOLDER")

    results: Results = {}
    if options.results.exists():
        results = json.loads(options.results.read_text("utf-8"))
    if options.afresh:
        results = {
            key: each for key, each in results.items() if each["table"] not in options.tables
        }
    setup = current_setup()
    if not options.go_on:
        refuse_to_mix(results, setup, options.results)
    if options.afresh:
        save(results, options.results)

    failed = measure(results, setup, options)
    on_page = setups_on_page(options.page)
    kept = {name: setups for name, setups in on_page.items() if name not in options.tables}
    blocks = page_blocks(results, options.data, kept)
    write_page(options.page, blocks)
    for name in TABLES:
        block = blocks.get(name, "kept")
        print(f"{name}: {'written' if block.startswith('|') else block}")
    if failed:
        sys.exit("These failed, and the next run tries them again:\n" + "\n".join(failed))


if __name__ == "__main__":
    main()
