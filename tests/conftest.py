import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from benchmarks.real_data import SHARED

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--require-services", action="store_true", help="fail, not skip, without chromium or PostgreSQL")


@pytest.fixture(scope="session")
def missing_service(request):
    """Call this with the reason when a browser or a database server is absent."""
    return pytest.fail if request.config.getoption("--require-services") else pytest.skip


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED


@pytest.fixture(scope="module")
def browser(missing_service):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or missing_service("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def run(monkeypatch, capsys):
    """Run `peachpick ARGUMENTS` in this process."""
    from peachpick.cli.main import main

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["peachpick", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return command


@pytest.fixture(scope="session", autouse=True)
def scratch_cache(tmp_path_factory):
    """Keep what interrupted runs save out of the home folder. Downloaded models stay where they are."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
