"""Our terms, for a reader who has not met them."""

from whichlayer_evaluators import Bucket, Layer

CAUSE_MEANINGS = {
    Layer.ROUTING: (
        "The agent looked in the wrong place, broke a rule on where to look, left out an action"
        " or took one that it should not."
    ),
    Layer.REWRITE: "The search query lost something that the question had.",
    Layer.RETRIEVAL: "A sound query did not bring back what was needed.",
    Layer.TOOL: "A tool failed, or was called with the wrong arguments.",
    Layer.CONTEXT: "The evidence was found, then cut before the model saw it.",
    Layer.STOPPING: "The agent stopped too early, went in circles or ran over its budget.",
    Layer.GENERATION: "The answer is wrong or says what its evidence does not.",
    Layer.CITATION: "The answer is sound, and its citations are not.",
    Layer.ESCALATION: "It handed off when it could have answered, or the other way round.",
    "unknown": "What was recorded does not show which layer failed.",
}
BUCKET_MEANINGS = {
    Bucket.CORRECT: "Right, and no check failed",
    Bucket.ESCALATED: "Handed off, rightly",
    Bucket.LUCKY: "Right, though a check failed",
    Bucket.PARTIAL: "Some facts are missing",
    Bucket.MISSED: "Handed off, and could have answered",
    Bucket.UNSUPPORTED: "Says what its evidence does not",
    Bucket.WRONG: "A confident wrong answer, or wrong actions",
    Bucket.GUESSED: "Answered, and should have handed off or asked",
    Bucket.CRASHED: "Broke, timed out or said nothing",
    Bucket.VIOLATED: "Did something forbidden",
    Bucket.UNGRADED: "Could not be decided",
}
RATE_MEANINGS = {
    "clean_rate": "Passed without luck",
    "factuality": "Answered right",
    "uncertainty": "Handed off right",
}
