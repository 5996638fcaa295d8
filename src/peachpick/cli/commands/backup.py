from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from peachpick.cli.options import Json
from peachpick.cli.outputs import File


def command(
    folder: Annotated[Path, typer.Argument(help="The campaign's folder.")],
    out: Annotated[
        Path | None, typer.Option(help="The new file; by default a dated one in the folder."), File()
    ] = None,
    as_json: Json = False,
) -> None:
    """Copy a SQLite campaign's database, safely, even while it is being served.

    Example: peachpick backup study --out monday.db
    """
    from peachpick.cli.terminal import say, show_json, working
    from peachpick.data.columns import counted
    from peachpick.site.store.backup import back_up

    out = out or folder / f"backup-{datetime.now(UTC):%Y%m%d-%H%M%S}.db"
    with working("Copying"):
        answers = back_up(folder, out)
    if as_json:
        show_json(backup=out, answers=answers)
    else:
        say(f"Wrote {out}, with {counted(answers, 'answer')}.")
