"""The app commands."""

import typer

commands = typer.Typer()
