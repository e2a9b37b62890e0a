import os
import re
import shlex
import signal
import subprocess
import sys
from pkgutil import iter_modules

import pytest

import featroles
from featroles.cli import commands
from featroles.cli.main import build_parser, main

COMMANDS = [module.name for module in iter_modules(commands.__path__)]


def python(*arguments, **settings):
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | settings
    return subprocess.Popen([sys.executable, *arguments], **settings)


def with_command(body):
    """Arguments that make Python run `featroles demo` with `body` in place of its work."""
    code = (
        "import sys, time; from featroles.cli import main; from featroles.cli.commands import demo"
    )
    return "-c", f"{code}\ndef run(args): {body}\ndemo.run = run\nsys.exit(main.main(['demo']))"


def test_python_m_gives_the_version():
    out, _ = python("-m", "featroles", "--version").communicate()
    assert out == f"featroles {featroles.__version__}\n"


def test_help_loads_no_heavy_library():
    out, imports = python("-X", "importtime", "-m", "featroles", "--help").communicate()
    assert all(name in out for name in COMMANDS)
    assert "featroles.cli.main" in imports
    assert not re.search(r"\b(numpy|pandas|numba|sklearn|matplotlib|jinja2)\b", imports)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_examples_that_parse(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    text = capsys.readouterr().out.partition("examples:")[2].replace("\\\n", "")
    examples = re.findall(rf"featroles ({command}\b[^|>\n]*)", text)
    assert examples
    for example in examples:
        assert build_parser().parse_args(shlex.split(example, comments=True)).run


def test_bad_input_is_one_clean_line_and_exit_2():
    process = python(*with_command(r"raise main.InputError('No column \x1b[2J.')"))
    assert process.communicate() == ("", "featroles: error: No column \\x1b[2J.\n")
    assert process.returncode == 2


def test_ctrl_c_leaves_no_traceback():
    # One long sleep would outlast a signal that comes just before it begins.
    body = "print('busy', flush=True); [time.sleep(0.05) for _ in range(1200)]"
    # A shell starts background jobs with SIGINT ignored, and children inherit that.
    process = python(
        *with_command(body), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    assert process.stdout.readline() == "busy\n"
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1].strip() == "featroles: interrupted"
    assert process.returncode == 130


def test_a_closed_pipe_is_silent():
    reader, writer = os.pipe()
    os.close(reader)
    process = python(*with_command("print('answer')"), stdout=writer)
    os.close(writer)
    assert process.communicate()[1] == ""
    assert process.returncode == 141


def test_a_name_outside_the_terminals_encoding_is_escaped():
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    process = python(*with_command("print(chr(0x4FA1))"), env=ascii_only)
    assert process.communicate() == ("\\u4fa1\n", "")
