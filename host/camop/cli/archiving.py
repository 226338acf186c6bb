"""Commands on the video index."""

import typer

app = typer.Typer()
