"""`benchlake bench`."""

import typer

commands = typer.Typer(help="Measure, into the lake.", no_args_is_help=True)
