"""The pytest plugin. Every pytest imports this file, so it only declares options."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("whichlayer", "a test for each case of a golden set").addoption
    add("--whichlayer", metavar="TARGET", help="The agent: file.py:function, or a named target.")
    add("--whichlayer-cases", metavar="FILE", help="The golden set. By default, the settings'.")
    add("--whichlayer-trials", metavar="K", type=int, help="How many times to ask each case.")
    add(
        "--whichlayer-need",
        metavar="N",
        type=int,
        help="How many of a case's trials must pass. By default, all.",
    )
    add(
        "--whichlayer-clean",
        action="store_true",
        help="Also fail a right answer that failed a check, such as a rubric.",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("whichlayer") is not None:
        from whichlayer_app._pytest_plugin.session import CaseTests

        config.pluginmanager.register(CaseTests(config), "whichlayer-cases")
        return
    for name in "cases", "trials", "need", "clean":
        if config.getoption(f"whichlayer_{name}"):
            raise pytest.UsageError(f"--whichlayer-{name} needs --whichlayer=TARGET.")
