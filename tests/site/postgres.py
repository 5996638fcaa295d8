"""A throwaway PostgreSQL cluster on loopback, for the tests and the benchmark."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from peachpick.site.server import listen


def server_programs():
    """Their folder, or None if they are not installed."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *filter(None, [shutil.which("initdb")])]
    return Path(found[-1]).resolve().parent if found else None


@contextmanager
def running_cluster(fsync):
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder), fsync)
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.crash()


class Cluster:
    def __init__(self, folder, fsync):
        self.folder, self._fsync, self._numbers = folder, fsync, count()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        with listen("127.0.0.1", 0) as free:
            self._port = free.getsockname()[1]
        self._run("initdb", "--no-sync", "--auth=trust", "--username=admin", "--encoding=UTF8", "--locale=C")

    def _run(self, program, *arguments):
        command = [server_programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-c fsync={self._fsync} -h 127.0.0.1 -p {self._port} -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self.folder / "log")

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def as_admin(self, *statements):
        import psycopg

        with psycopg.connect(f"postgresql://admin@127.0.0.1:{self._port}/postgres", autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    def new_database(self):
        """Its URL. Its owner has no other rights, as on a hosted server."""
        name = f"campaign{next(self._numbers)}"
        self.as_admin(f"CREATE USER {name}", f"CREATE DATABASE {name} OWNER {name}")
        return f"postgresql://{name}@127.0.0.1:{self._port}/{name}"
