"""Records what the real packages emit, for test_recorded.py. From tests/:

    python -m frameworks.record [NAME...]

The names are those of SETUPS, and the default is all. See setups.py for the environments.
"""

import gzip
import json
import re
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from typer.testing import CliRunner

from frameworks.model import Model
from frameworks.setups import ENVIRONMENTS, RECORDED, SETUPS
from servers import collector
from whichlayer_app._cli.commands import app

OF_THIS_MACHINE = ("exception.stacktrace", "service.instance.id", "server.port")
SMOLAGENTS_PROMPT = re.compile(r"You are an expert assistant.*?Now Begin!")
"""It is many pages long, and is not ours to copy."""


def portable(value):
    if isinstance(value, dict):
        return {key: portable(inner) for key, inner in value.items()}
    if isinstance(value, list):
        kept = (v for v in value if not (isinstance(v, dict) and v.get("key") in OF_THIS_MACHINE))
        return list(map(portable, kept))
    return value


def record(name):
    setup = SETUPS[name]
    if setup.python is None:
        sys.exit(
            f"Set {ENVIRONMENTS} to the folder that has the environment '{setup.environment}'."
        )
    with TemporaryDirectory() as folder, chdir(folder):
        with Model() as model, collector() as server:
            setup.send(model, server.url)
        exported = CliRunner().invoke(app, ["export", "--output", "spans.jsonl"])
        assert exported.exit_code == 0, exported.output
        lines = Path("spans.jsonl").read_bytes().splitlines()
    text = "".join(json.dumps(portable(json.loads(line))) + "\n" for line in lines)
    text = SMOLAGENTS_PROMPT.sub("The system prompt is left out.", text)
    (RECORDED / f"{name}.jsonl.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    for each in sys.argv[1:] or SETUPS:
        record(each)
