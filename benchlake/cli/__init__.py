"""The Typer commands. They stay thin, and import heavy libraries only when they run."""
