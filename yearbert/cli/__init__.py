"""The command line: for each command, a few lines over the Python API."""


def main() -> None:
    """Run the command in `sys.argv`, and exit."""
    # Not a `lazy import`, because the benchmarks import `cli.allocator` under Python 3.12.
    from yearbert.cli.app import run_app

    run_app()
