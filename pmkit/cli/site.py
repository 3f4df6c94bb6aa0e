from argparse import Namespace
from shlex import quote

from pmkit.cli.output import print_message
from pmkit.website import build_site


def write_site(arguments: Namespace) -> int:
    directory = arguments.directory
    build_site(
        directory, pipelines=arguments.pipelines, lessons=arguments.lessons, force=arguments.force
    )
    print_message(f"pmkit: wrote the site to {directory}. To preview it:")
    print_message(f"  python3 -m http.server --bind 127.0.0.1 --directory {quote(directory)}")
    return 0
