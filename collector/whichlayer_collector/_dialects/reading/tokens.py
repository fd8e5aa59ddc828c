"""A call's token counts, made to mean the same whoever sent them."""

from dataclasses import replace

from whichlayer_collector._trace import Step


def with_all_tokens(step: Step, *, total: int | None, reasoning: int | None = None) -> Step:
    """Put cached tokens among the input and reasoning among the output, if the sender did not.

    A total shows what was left out. Without one, a part that exceeds its whole is not inside it.
    """
    given, made = step.input_tokens, step.output_tokens
    if given is None or made is None:
        return step
    left_out = max((total or 0) - given - made, 0)
    cached = (step.cache_read_tokens or 0) + (step.cache_write_tokens or 0)
    if cached > given or (left_out != reasoning and left_out - cached in (0, reasoning)):
        given, left_out = given + cached, max(left_out - cached, 0)
    if reasoning is None:
        made += left_out
    elif reasoning > made or reasoning <= left_out:
        # Gemini's total also has what its own tools gave it to read.
        given, made = given + max(left_out - reasoning, 0), made + reasoning
    return replace(step, input_tokens=given, output_tokens=made)
