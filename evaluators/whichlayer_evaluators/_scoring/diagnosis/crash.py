from whichlayer_collector import Ending, Step, StepKind, Trace
from whichlayer_evaluators._model import Layer
from whichlayer_evaluators._scoring.diagnosis.findings import Blame

_LAYER_OF = {
    StepKind.ROUTE: Layer.ROUTING,
    StepKind.REWRITE: Layer.REWRITE,
    StepKind.RETRIEVAL: Layer.RETRIEVAL,
    StepKind.TOOL: Layer.TOOL,
    StepKind.RERANK: Layer.CONTEXT,
    StepKind.MODEL: Layer.GENERATION,
}


def crashed_step(trace: Trace) -> Blame | None:
    """The layer of the step that the crash came through. An error that was caught is not it."""
    last_start = max((step.start_ns for step in trace.steps), default=0)

    # The agent's own time limit cancels the step that it was waiting for.
    gave_up = (trace.error or "").startswith("TimeoutError")
    endings = {trace.ending, Ending.CANCELLED} if gave_up else {trace.ending}

    def ended_the_trial(step: Step) -> bool:
        if step.ending not in endings or step.kind not in _LAYER_OF:
            return False
        return step.error == trace.error or step.end_ns >= last_start

    fatal = list(filter(ended_the_trial, trace.steps))
    # A model or a search inside another step is that step's business.
    inside = {step.span_id for step in fatal}
    step = next((step for step in reversed(fatal) if step.parent_id not in inside), None)
    if step is None:
        return None
    reason, pattern = f"in '{step.name}': {trace.error or step.error}", f"crashed in '{step.name}'"
    return Blame(_LAYER_OF[step.kind], reason, step, patterns=(pattern,))
