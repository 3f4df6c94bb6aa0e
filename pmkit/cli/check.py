import json
from argparse import Namespace
from pathlib import Path

from pmkit import InputError, check
from pmkit.cli.output import print_message
from pmkit.cli.source import read_argument
from pmkit.explain.formatting import format_count
from pmkit.files import find_pipeline_files


def check_sources(arguments: Namespace) -> int:
    """An invalid source does not stop the others. The exit status is the highest of any source."""
    sources = [arguments.source, *arguments.other_sources]
    if len(sources) == 1 and not Path(arguments.source).is_dir():
        report = check(read_argument(arguments))
        is_json = arguments.json
        print(json.dumps(report.to_data(), indent=1) if is_json else report.text(arguments.all))
        return int(bool(report.errors))
    statuses, records = [], []
    for name in (str(p) for source in sources for p in find_pipeline_files(source) or [source]):
        try:
            if Path(name).is_dir():
                raise InputError("this directory has no .toml or .json file", location=name)
            report = check(read_argument(Namespace(**vars(arguments) | {"source": name})))
            statuses.append(int(bool(report.errors)))
            data, text = report.to_data(), report.text(arguments.all)
        except InputError as error:
            print_message(f"pmkit: error: {error}")
            statuses.append(2)
            data, text = {"error": str(error)}, "Not checked."
        records.append({"source": name, **data})
        if not arguments.json:
            print(f"== {name}\n{text}\n", flush=True)
    counts = "{} sound, {} faulty, {} not checked.".format(*map(statuses.count, range(3)))
    summary = f"{format_count(len(statuses), 'source')}: {counts}"
    print(json.dumps({"sources": records}, indent=1) if arguments.json else summary)
    return max(statuses)
