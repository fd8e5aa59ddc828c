"""Fits the offline verifier's model, and writes its weights into the package.

    python benchmarks/fit_verifier.py DATA

DATA holds support/ and agents/. Run it after any change to how claims are read or compared, and
then benchmarks/agreement.py.
"""

import argparse
import json
from pathlib import Path

from labelled.training import fit, labelled_answers
from whichlayer_evaluators._scoring.verifier.model import WEIGHTS_FILE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    text = json.dumps(fit(labelled_answers(parser.parse_args().data)).named, indent=2)
    Path(str(WEIGHTS_FILE)).write_text(f"{text}\n", encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
