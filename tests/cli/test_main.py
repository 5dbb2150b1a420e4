import subprocess
import sys

import pytest


@pytest.mark.parametrize("closed", [">&-", "<&- >&- 2>&-"])
def test_a_closed_stream_acts_as_dev_null(closed, tmp_path):
    (tmp_path / "a.txt").write_text("see you at six\n")
    command = [sys.executable, "-m", "feedsift", "classify", tmp_path / "a.txt"]
    done = subprocess.run(["sh", "-c", f'"$@" {closed}', "sh", *command], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
