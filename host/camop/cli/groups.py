"""Commands on the index's groups of faces."""

from typing import Annotated

import typer

from camop.archive.export.times import clock
from camop.cli.common import Json, counted, report, say

app = typer.Typer(rich_markup_mode=None)
Group = Annotated[int, typer.Argument(metavar="GROUP")]
Groups = Annotated[list[int], typer.Argument(metavar="GROUP...")]


@app.callback(invoke_without_command=True)
def listing(
    context: typer.Context,
    top: Annotated[int | None, typer.Option(min=1, max=10**9, metavar="N", help="Only so many.")] = None,
    dismissed: Annotated[bool, typer.Option("--dismissed", help="List those instead.")] = False,
    as_json: Json = False,
) -> None:
    """List, name, merge, split or dismiss the people indexed."""
    if context.invoked_subcommand:
        return
    from camop.archive.groups import groups
    from camop.archive.query import finder

    with finder(note=say) as search:
        for it in groups(search.db, search.matcher, top or -1, dismissed):
            record = {"group": it.number, "name": it.name, "seconds": round(it.seconds, 2)}
            amount = f"{clock(it.seconds)}, {counted(it.tracks, 'track')} in {counted(it.files, 'file')}"
            text = f"{it.number:5}  {it.name or 'unnamed'}: {amount}"
            report(as_json, record | {"tracks": it.tracks, "files": it.files}, text)


@app.command()
def show(group: Group, as_json: Json = False) -> None:
    """List a group's tracks."""
    from camop.archive import database, files, groups

    with database.open_index() as db:
        members = groups.members(db, group)
        paths = {it.content: it.given for it in files.files_holding(db, {it.content for it in members})}
    for track, content, start, end in members:
        record = {"track": track, "file": paths.get(content), "start": round(start, 3), "end": round(end, 3)}
        report(as_json, record, f"{track:7}  {clock(start)} to {clock(end)}  {record['file']}")


@app.command()
def name(group: Group, called: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None) -> None:
    """Name a group for `find`; with no NAME, unname it."""
    from camop.archive import database, groups

    with database.open_index() as db:
        groups.name(db, group, called)
    say(f"Group {group} is {called or 'unnamed'}.")


@app.command()
def merge(group: Group, others: Groups) -> None:
    """Merge groups that are one person into the first."""
    from camop.archive import database, groups

    with database.open_index() as db:
        groups.merge(db, [group, *others])
    say(f"They are now group {group}.")


@app.command()
def split(group: Group, tracks: Annotated[list[int], typer.Argument(metavar="TRACK...")]) -> None:
    """Move the tracks that are someone else into a new group."""
    from camop.archive import database, groups

    with database.open_index() as db:
        say(f"They are now group {groups.split(db, group, tracks)}.")


@app.command()
def dismiss(
    numbers: Groups, undo: Annotated[bool, typer.Option("--undo", help="List them again.")] = False
) -> None:
    """Stop listing groups that are of no interest."""
    from camop.archive import database, groups

    with database.open_index() as db:
        groups.dismiss(db, numbers, not undo)
    say(f"{'Restored' if undo else 'Dismissed'} {counted(len(numbers), 'group')}.")
