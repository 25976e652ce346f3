import pytest

from trellium_host.cli import main


@pytest.fixture
def trellium(capsys, tmp_path, monkeypatch):
    """Runs the command line in an empty folder, checks its exit status, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        returned = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return run


@pytest.fixture
def refused(trellium, tmp_path):
    """Checks that a command gives status 2 and one line that holds `cause`, and changes no file."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(*arguments, cause):
        before = files()
        printed = trellium(*arguments, status=2)
        # Progress lines come first if something had to be built.
        (line,) = [
            line for line in printed.err.splitlines() if not line.endswith("...") and ": done in " not in line
        ]
        assert line.startswith("trellium: ")
        assert cause in line
        assert (printed.out, files()) == ("", before)

    return run
