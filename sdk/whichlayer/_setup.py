"""Turning recording on, and waiting for what was recorded."""

import os
import time

from whichlayer._content import Privacy, Redaction, redactor
from whichlayer._otel_internals import exported_to
from whichlayer._tracing import LightTracer, Setup, state

_LONGEST_WAIT_SECONDS = 86_400.0


def init(
    *,
    endpoint: str | None = None,
    sample_rate: float | None = None,
    redact: Redaction | None = None,
    capture_content: bool = True,
    export: bool = True,
    instrument: bool = False,
) -> None:
    """Start recording. A later call replaces the settings.

    Secrets are always masked. Of these settings, only `redact` holds for an evaluation's trials.

    Args:
        endpoint: The URL of an OTLP/HTTP collector. By default it is OTEL_EXPORTER_OTLP_ENDPOINT,
            and with neither, spans go to files under `.whichlayer/`.
        sample_rate: The share of traces to keep, each whole. The default is OTEL_TRACES_SAMPLER.
        redact: A function from text to text, a regular expression, or a list of those.
        capture_content: False records ids and timings, but no text.
        export: False leaves delivery to the application's tracer provider.
        instrument: True turns on the tracing of the model clients and frameworks that the program
            imports, now or later, unless it traces them itself. These settings hold for them too.

    Raises:
        TypeError, ValueError: A setting is wrong. The message names it.

    Example:
        >>> wl.init(sample_rate=0.1, redact=r"[0-9]{16}")
    """
    if sample_rate is not None and not (
        isinstance(sample_rate, int | float) and 0 <= sample_rate <= 1
    ):
        raise ValueError(f"sample_rate= is a number from 0 to 1, not {sample_rate!r}")
    switches = {"capture_content": capture_content, "export": export, "instrument": instrument}
    for option, value in switches.items():
        # "false" from an environment variable would else turn it on.
        if not isinstance(value, bool):
            raise TypeError(f"{option}= is True or False, not {value!r}")
    if endpoint is not None and not export:
        raise ValueError("endpoint= has no use with export=False, which sends nothing")
    privacy = Privacy(capture_content, None if redact is None else redactor(redact))

    from whichlayer._export import find_endpoint, queue_for
    from whichlayer._providers import private_provider, watch_global_provider

    collector = find_endpoint(endpoint, exported_to()) if export else None
    # The application's exporter cannot stand in for ours where only ours has the credentials.
    shared = collector.url if collector and not collector.has_own_login else None
    disabled = os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true"
    provider = private_provider(always_on=sample_rate is not None)
    did_instrument = state.setup is not None and state.setup.instruments
    state.setup = Setup(
        privacy=privacy,
        sample_rate=1.0 if sample_rate is None else sample_rate,
        batches=queue_for(collector) if export and not disabled else None,
        provider=provider,
        tracer=None if disabled else LightTracer(provider),
        is_sent_by_application=lambda: shared is not None and shared in exported_to(),
        instruments=instrument and not disabled,
    )
    watch_global_provider()
    if instrument or did_instrument:
        from whichlayer._instrumentation import instrumentation

        instrumentation.in_production(state.setup.instruments)


def flush(timeout: float = 30.0) -> bool:
    """Wait for the finished spans to be delivered. This also happens at exit.

    Args:
        timeout: The longest wait, in seconds.

    Returns:
        Whether all since the last flush were delivered. Those that wait in files for a collector
        are not delivered yet.

    Example:
        >>> wl.flush(timeout=5)
        True
    """
    if state.setup is None:
        return True
    from opentelemetry.trace import get_tracer_provider

    from whichlayer._export import flush_queues

    timeout = min(timeout, _LONGEST_WAIT_SECONDS)
    delivered = flush_queues(time.monotonic() + timeout)
    force_flush = getattr(get_tracer_provider(), "force_flush", None)
    if force_flush and (state.setup.batches is None or state.setup.is_sent_by_application()):
        return force_flush(int(timeout * 1000)) is not False and delivered
    return delivered
