"""Where a user's machine keeps what can be made again."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path:
    """It may not exist yet, and may not be writable."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "peachpick", name)
