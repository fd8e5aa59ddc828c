"""Telling when both distributions are installed, in different versions."""

from importlib.metadata import PackageNotFoundError, version

from whichlayer._tracing import warn_once


def report_mixed_versions() -> None:
    """Both hold this package, so one has overwritten or hidden the other's files."""
    try:
        sdk, full = version("whichlayer-sdk"), version("whichlayer")
    except PackageNotFoundError:
        return
    if sdk != full:
        warn_once(
            f"whichlayer {full} and whichlayer-sdk {sdk} are both installed, and both hold the"
            " package `whichlayer`. Run `pip uninstall whichlayer whichlayer-sdk`, and then install"
            " one of them: whichlayer has the SDK in it"
        )
