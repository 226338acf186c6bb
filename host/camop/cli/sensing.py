"""Commands for pulse and speech."""

import typer

app = typer.Typer()
