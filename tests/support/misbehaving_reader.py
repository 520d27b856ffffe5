"""A reader that fails in the ways that native code does."""

import os
import re
import time
from pathlib import Path


def answer(request):
    command, _, argument = request.decode().partition(" ")
    if command == "crash":
        os.abort()
    if command == "flood":
        bytearray(2**31)
    if command == "sleep":
        time.sleep(60)
    if command == "spin":
        if argument:
            Path(argument).write_text(str(os.getpid()))
        re.match("(a+)+b", "a" * 60)
    print("noise", flush=True)
    return str(os.getpid()).encode()
