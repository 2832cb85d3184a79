"""`benchlake lake`."""

import typer

commands = typer.Typer(help="Look after a lake.", no_args_is_help=True)
