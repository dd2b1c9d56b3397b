import pytest

from tibwer.cli import main


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file in the test's own working folder, and return its name."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def command(capsys):
    """Run the command, and return its exit status, stdout and stderr."""

    def command(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return command
