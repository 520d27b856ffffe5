"""Real bash for the manual's blocks, in which `kesou` is answered by this process, since each start costs seconds."""

import os
import shutil
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

# No other program can be found, so a block cannot install, fetch or change anything unawares.
PROGRAMS = ["cat", "cp", "curl", "echo", "grep", "head", "ls", "mkdir", "mv"]

# A function sends its folder and arguments, and waits for a status. Its input and output are in files.
_PRELUDE = r"""
set -euo pipefail
forward() {
    cat > "$EXCHANGE/in"
    printf '%s\0' "$PWD" "$@" > "$EXCHANGE/call"
    echo >&"$CALLS"
    read -r status <&"$ANSWERS"
    cat "$EXCHANGE/out"
    return "$status"
}
curl() { command curl --silent --show-error --fail --noproxy '*' "$@"; }
trap 'echo -n "$PWD" > "$EXCHANGE/folder"' EXIT
"""


def run_script(script, folder, handlers):
    """`handlers` maps a program's name to a function of its arguments and input, which returns its output or raises.

    Returns what the script printed, and the folder in which it ended.
    """
    with tempfile.TemporaryDirectory() as scratch:
        exchange = Path(scratch)
        for program in filter(None, map(shutil.which, PROGRAMS)):
            (exchange / Path(program).name).symlink_to(program)
        (calls, to_calls), (answers, to_answers) = os.pipe(), os.pipe()
        functions = "".join(f'{name}() {{ forward {name} "$@"; }}\n' for name in handlers)
        environment = {"HOME": os.environ["HOME"], "PATH": scratch, "EXCHANGE": scratch, "LC_ALL": "C.UTF-8"}
        with (
            (exchange / "printed").open("wb") as printed,
            subprocess.Popen(
                [shutil.which("bash"), "-c", _PRELUDE + functions + script],
                cwd=folder,
                env=environment | {"CALLS": str(to_calls), "ANSWERS": str(answers)},
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                pass_fds=[to_calls, answers],
            ) as shell,
            os.fdopen(calls, "rb") as asked,
            os.fdopen(to_answers, "wb", 0) as answer,
        ):
            os.close(to_calls)
            os.close(answers)
            for _ in asked:
                place, name, *arguments = (exchange / "call").read_text("utf-8").split("\0")[:-1]
                with chdir(place):
                    output = handlers[name](arguments, (exchange / "in").read_text("utf-8"))
                (exchange / "out").write_text(output or "", "utf-8")
                answer.write(b"0\n")
        output = (exchange / "printed").read_text("utf-8", "replace")
        assert shell.returncode == 0, output
        return output, Path((exchange / "folder").read_text("utf-8"))
