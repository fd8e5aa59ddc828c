import os
import shutil
from contextlib import chdir, closing

import pytest

import forked
from docs.pages import Page
from docs.project import Demo, write_project
from docs.terminal import Terminal


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    result = yield
    if isinstance(page := pyfuncitem.funcargs.get("page"), Page) and page.left:
        pytest.fail(f"nothing runs this example of {page.name}:\n{page.left[0].text}")
    return result


@pytest.fixture(scope="session")
def shared_forks():
    return forked.shared_forks()


@pytest.fixture
def terminal(_empty_folder, shared_forks, tmp_path_factory):
    with closing(Terminal(shared_forks, tmp_path_factory.mktemp("logs"))) as made:
        yield made


@pytest.fixture
def page(request, terminal):
    """Every page but the README and the tutorial starts in the README's project."""
    if request.param not in ("README.md", "tutorial.md"):
        write_project()
    return Page(request.param, terminal)


@pytest.fixture(scope="session")
def demo(shared_forks, tmp_path_factory):
    """`whichlayer demo`, run once for all pages."""
    folder = tmp_path_factory.mktemp("demo")
    with chdir(folder), closing(Terminal(shared_forks, folder)) as terminal:
        # This is set up before the fixture that clears the developer's settings.
        own = ("WHICHLAYER_", "OTEL_")
        terminal.env = {k: v for k, v in terminal.env.items() if not k.startswith(own)}
        return Demo(terminal.run("whichlayer demo"), folder / ".whichlayer")


@pytest.fixture
def needs():
    def need(*programs):
        for program in programs:
            if not shutil.which(program):
                lacking = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
                lacking(f"put {program} on the path")

    return need
