"""What all commands share: any console will do, and only bad input is blamed on the user."""

import io
import os
import sys
import warnings

import pytest

import sequence_env as se
from sequence_agents import cli
from sequence_agents.cli import replay


@pytest.fixture
def run(monkeypatch):
    """Run a function as the body of a command."""

    def run(body):
        monkeypatch.setattr(replay, "run", lambda arguments: body())
        return cli.main(["replay", "game.json"])

    return run


def fail(error):
    def body():
        raise error

    return body


def old_console(monkeypatch, encoding, typed=b""):
    output = io.BytesIO()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), encoding))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output, encoding))
    return output


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_help_is_shown_on_an_ascii_console(command, monkeypatch):
    output = old_console(monkeypatch, "ascii")
    with pytest.raises(SystemExit, match="0"):
        cli.main([command, "--help"])
    assert f"sequence {command}".encode() in output.getvalue()


@pytest.mark.parametrize(
    ("encoding", "shown"),
    [("cp1252", "-3 ± 1 7H é \\u732b \\ufffd"), ("ascii", "-3 +- 1 7H \\xe9 \\u732b \\ufffd")],
)
def test_an_old_code_page_gets_lookalikes(encoding, shown, run, monkeypatch):
    output = old_console(monkeypatch, encoding, typed=b"\x81\n")
    assert run(lambda: print("−3 ± 1 7♥ é 猫", input())) == 0
    assert output.getvalue().decode(encoding).strip() == shown
    assert sys.stdout.errors == "strict"


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (se.RulesError("no such rule"), "no such rule"),
        (FileNotFoundError(2, "No such file", "a.json"), "No such file: 'a.json'"),
        (BrokenPipeError(32, "Broken pipe"), "Broken pipe"),
        (MemoryError(), "MemoryError"),
    ],
)
def test_bad_input_is_one_line_and_status_2(error, said, run, capsys):
    assert run(fail(error)) == 2
    assert capsys.readouterr().err == f"sequence replay: {said}\n"


def test_a_fault_of_ours_keeps_its_traceback(run):
    with pytest.raises(ValueError, match="shapes differ"):
        run(fail(ValueError("shapes differ")))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no broken pipe error here")
def test_a_reader_that_has_had_enough_is_no_error(run, monkeypatch, capsys):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        assert run(lambda: print("a board")) == 1
    assert capsys.readouterr().err == ""


def test_a_warning_is_one_line(run):
    shown = []
    run(lambda: shown.append(warnings.formatwarning("b2 looks odd", UserWarning, __file__, 1)))
    assert shown == ["sequence replay: warning: b2 looks odd\n"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--gmaes=3"], "did you mean '--games'?"),
        (["--rule", "draw"], "KEY=VALUE"),
        (["--rule", "variant=kids"], "variant"),
        (["--rule", "line=" + "9" * 5000], "line"),
        (["--rule", "line=" + "[" * 5000], "line"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_slip_in_the_flags_is_named(words, said, capsys):
    assert cli.main(["evaluate", "greedy", "random", *words]) == 2
    assert said in capsys.readouterr().err
