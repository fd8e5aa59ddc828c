"""Each way in which an agent of examples/frameworks is traced, and how to start it."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from frameworks.model import PLAYS

HERE = Path(__file__).parent
REPOSITORY = HERE.parent.parent
EXAMPLES = REPOSITORY / "examples" / "frameworks"
CASES = EXAMPLES / "cases.csv"
RECORDED = HERE / "recorded"
ENVIRONMENTS = "WHICHLAYER_TEST_FRAMEWORKS"
"""Names a folder that has a virtual environment for each file in requirements/, by its name."""

CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
OPT_IN = "OTEL_SEMCONV_STABILITY_OPT_IN"
ADK_1 = {"ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN": "1", CAPTURE: "NO_CONTENT"}
ADK_1_OFF = ADK_1 | {"ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS": "false"}
CREWAI_QUIET = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    # On a first run CrewAI gathers a trace for its own service, and offers to send it.
    "CREWAI_TESTING": "true",
}


@dataclass(frozen=True)
class Setup:
    target: str
    switch: str
    """A function of examples/frameworks/tracing.py."""
    environment: str | None = None
    """None for the one that the tests run in."""
    variables: dict[str, str] = field(default_factory=dict)
    lacks: str | None = None
    """The switch that must be named, where this set-up records too little to be graded."""
    shows_tools: bool = True
    """Whether it records the tools on offer, without which a skipped search has no known cause."""

    @property
    def python(self):
        """None where its environment is not at hand."""
        if self.environment is None:
            return Path(sys.executable)
        folder = os.environ.get(ENVIRONMENTS)
        return Path(folder, self.environment, "bin", "python") if folder else None

    def verdicts(self, cases=PLAYS):
        """The bucket and the cause that each case must get."""
        unknown = {} if self.shows_tools else {"warranty": ("missed", "unknown")}
        return {case: unknown.get(case, PLAYS[case].verdict) for case in cases}

    def start(self, *arguments, **variables):
        packages = [REPOSITORY / name for name in ("sdk", "collector", "evaluators", "app")]
        path = os.pathsep.join(map(str, [EXAMPLES, *packages]))
        # CrewAI keeps files in the user's folders.
        own = {"PYTHONPATH": path, "XDG_DATA_HOME": str(Path.cwd())}
        env = {**os.environ, **own, **self.variables, **variables}
        command = [str(each) for each in (self.python, *arguments)]
        done = subprocess.run(
            command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stderr + done.stdout

    def send(self, model, collector_url, cases=PLAYS):
        questions = [PLAYS[case].question for case in cases]
        variables = model.environment | {"OTEL_EXPORTER_OTLP_ENDPOINT": collector_url}
        self.start(HERE / "send.py", self.switch, self.target, *questions, **variables)


def adk(variables, switch="google_adk", **more):
    return Setup("google_adk:answer", switch, "adk", variables, **more)


def strands(opt_in, lacks=None):
    return Setup("strands_agent:answer", "strands", "strands", {OPT_IN: opt_in}, lacks)


SETUPS = {
    "openai": Setup("openai_client:answer", "openai"),
    "openai-agents": Setup("openai_agents_mcp:answer", "openai_agents"),
    "adk": adk({}),
    "adk-no-text": adk({CAPTURE: "NO_CONTENT"}, lacks=CAPTURE),
    "adk-logs": adk({CAPTURE: "EVENT_ONLY"}),
    "adk-schema-1": adk(ADK_1),
    "adk-schema-1-logs": adk(ADK_1_OFF | {CAPTURE: "true"}, shows_tools=False),
    "adk-schema-1-no-text": adk(ADK_1_OFF, lacks="ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS"),
    "adk-openinference": adk({}, "google_adk_by_openinference"),
    "strands": strands(""),
    "strands-latest": strands("gen_ai_latest_experimental"),
    "strands-no-text": strands("gen_ai_unredacted_attributes=", lacks=OPT_IN),
    "smolagents": Setup("smolagents_agent:answer", "smolagents", "smolagents"),
    "smolagents-code": Setup("smolagents_agent:answer_with_code", "smolagents", "smolagents"),
    "crewai": Setup("crewai_agent:answer", "crewai", "crewai", CREWAI_QUIET),
}
