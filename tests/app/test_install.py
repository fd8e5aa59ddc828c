"""The wheel, installed away from the checkout, holds all that a first run needs."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

PACKAGES = ["whichlayer", "whichlayer_collector", "whichlayer_evaluators", "whichlayer_app"]


def output_of(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8", timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(repository, tmp_path_factory):
    """The paths of a fresh environment with the wheel in it."""
    folder = tmp_path_factory.mktemp("install")
    output_of(
        sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=repository
    )
    [wheel] = folder.glob("*.whl")
    home = folder / "venv"
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    pip = [sys.executable, "-m", "pip", "--python", home, "--disable-pip-version-check"]
    output_of(*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel)
    # This lends the dependencies but not the checkout: Python reads no .pth file in a folder
    # that a .pth file added, and an editable install is one.
    lent = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}
    Path(paths["purelib"], "dependencies.pth").write_text("\n".join(lent))
    return {name: Path(path) for name, path in paths.items()}


@pytest.mark.parametrize("package", PACKAGES)
def test_each_package_comes_from_the_wheel_and_is_marked_as_typed(installed, package):
    find = f"import importlib.util as u; print(u.find_spec({package!r}).origin)"
    folder = Path(output_of(installed["scripts"] / "python", "-c", find).strip()).parent
    assert folder == installed["purelib"] / package
    assert (folder / "py.typed").is_file()


def test_the_demo_runs_in_an_empty_folder(installed, tmp_path):
    printed = output_of(installed["scripts"] / "whichlayer", "demo", cwd=tmp_path)
    assert "whichlayer explain" in printed
    assert [path.name for path in tmp_path.iterdir()] == [".whichlayer"]


def test_the_wheel_holds_every_template_and_static_file(installed, repository):
    def files(root):
        kinds = ("html", "css", "js", "svg")
        package = root / "whichlayer_app"
        return {path.relative_to(root) for kind in kinds for path in package.rglob(f"*.{kind}")}

    assert "style.css" in {path.name for path in files(installed["purelib"])}
    assert files(installed["purelib"]) == files(repository / "app")
