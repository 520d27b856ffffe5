"""`kesou serve --schedule`: the page and the nights as one service."""

import os
import subprocess

import httpx
import psutil
import pytest

from support.commands import children_running, command, kesou, wait_for


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["stopped", "nights killed", "page killed"])
def test_the_page_and_the_nights_end_together(prefect, tmp_path, ending):
    arguments = command("serve", "--schedule", "--port", 0, "--workers", 1, "-w", tmp_path)
    with psutil.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as service:
        try:
            prefect_line, page_line = sorted(service.stdout.readline() for _ in range(2))
            assert prefect_line.startswith("Prefect UI")
            assert httpx.get(page_line.split()[2], trust_env=False).status_code == 200
            (nights,), family = children_running(service.pid, "kesou.cli.nights"), service.children(recursive=True)
            assert service.nice() == os.nice(0) < nights.nice()
            {"stopped": service.terminate, "nights killed": nights.kill, "page killed": service.kill}[ending]()
            assert (service.wait(60) == 0) == (ending == "stopped")
            wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))
            assert ("nightly runs have stopped" in service.stderr.read()) == (ending == "nights killed")
        finally:
            if service.poll() is None:
                service.kill()


@pytest.mark.slow
def test_a_wrong_schedule_fails_the_service(prefect, tmp_path):
    done = kesou("serve", "--schedule", "--port", 0, "--set", "schedule.cron=nightly", "-w", tmp_path, fails=True)
    assert "no cron expression" in done.stderr
