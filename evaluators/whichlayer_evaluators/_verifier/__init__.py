"""Splitting an answer into claims, and checking each against evidence."""

from whichlayer_evaluators._verifier._agreement import Agreement, affirms, agreement
from whichlayer_evaluators._verifier._choice import with_local_model
from whichlayer_evaluators._verifier._cited import cited_claims
from whichlayer_evaluators._verifier._claims import Claim, abstains, claims
from whichlayer_evaluators._verifier._features import overlap
from whichlayer_evaluators._verifier._markers import (
    Reference,
    markers,
    names_of,
    plain_name,
    without_markers,
)
from whichlayer_evaluators._verifier._offline import DEFAULT_THRESHOLD, OfflineVerifier
from whichlayer_evaluators._verifier._protocol import Verifier
from whichlayer_evaluators._verifier._traces import (
    citable,
    conversation,
    evidence_of,
    handed_off,
    ids_only,
    lost_evidence,
    unanswered,
)

__all__ = [
    "DEFAULT_THRESHOLD",
    "Agreement",
    "Claim",
    "OfflineVerifier",
    "Reference",
    "Verifier",
    "abstains",
    "affirms",
    "agreement",
    "citable",
    "cited_claims",
    "claims",
    "conversation",
    "evidence_of",
    "handed_off",
    "ids_only",
    "lost_evidence",
    "markers",
    "names_of",
    "overlap",
    "plain_name",
    "unanswered",
    "with_local_model",
    "without_markers",
]
