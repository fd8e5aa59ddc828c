"""Splitting an answer into claims, and checking each against evidence."""

from whichlayer_evaluators._scoring.verifier.accounts import (
    CallAccount,
    account_in,
    accounts_of,
    made_no_lookup,
    never_done,
    said_to_be_done,
    says_a_change,
    says_it_looked,
)
from whichlayer_evaluators._scoring.verifier.asking import asks_to_clarify, awaits_an_answer
from whichlayer_evaluators._scoring.verifier.choice import with_local_model
from whichlayer_evaluators._scoring.verifier.citation_markers import markers, without_markers
from whichlayer_evaluators._scoring.verifier.cited import CitedClaim, cited_claims
from whichlayer_evaluators._scoring.verifier.claim_splitting import (
    abstains,
    claims,
    outline,
    talk_of,
    to_be_checked,
)
from whichlayer_evaluators._scoring.verifier.denials import affirms, denies
from whichlayer_evaluators._scoring.verifier.evidence import OWN_REPLY, SYSTEM_PROMPT, USER
from whichlayer_evaluators._scoring.verifier.features import overlap
from whichlayer_evaluators._scoring.verifier.fitting import Labelled, fitted
from whichlayer_evaluators._scoring.verifier.memory import Memory
from whichlayer_evaluators._scoring.verifier.model import Model
from whichlayer_evaluators._scoring.verifier.offline import (
    OfflineVerifier,
    credit,
    offline_verifier,
)
from whichlayer_evaluators._scoring.verifier.promised_actions import promises
from whichlayer_evaluators._scoring.verifier.protocol import Verifier
from whichlayer_evaluators._scoring.verifier.reasoning import without_reasoning
from whichlayer_evaluators._scoring.verifier.reference_agreement import ReferenceMatch, agreement
from whichlayer_evaluators._scoring.verifier.source_names import Reference, names_of, plain_name
from whichlayer_evaluators._scoring.verifier.structured import told, with_words_for_answer
from whichlayer_evaluators._scoring.verifier.talk import is_talk
from whichlayer_evaluators._scoring.verifier.traces import (
    citable,
    conversation,
    evidence_of,
    handed_off,
    ids_only,
    lost_evidence,
    unanswered,
)

__all__ = [
    "OWN_REPLY",
    "SYSTEM_PROMPT",
    "USER",
    "CallAccount",
    "CitedClaim",
    "Labelled",
    "Memory",
    "Model",
    "OfflineVerifier",
    "Reference",
    "ReferenceMatch",
    "Verifier",
    "abstains",
    "account_in",
    "accounts_of",
    "affirms",
    "agreement",
    "asks_to_clarify",
    "awaits_an_answer",
    "citable",
    "cited_claims",
    "claims",
    "conversation",
    "credit",
    "denies",
    "evidence_of",
    "fitted",
    "handed_off",
    "ids_only",
    "is_talk",
    "lost_evidence",
    "made_no_lookup",
    "markers",
    "names_of",
    "never_done",
    "offline_verifier",
    "outline",
    "overlap",
    "plain_name",
    "promises",
    "said_to_be_done",
    "says_a_change",
    "says_it_looked",
    "talk_of",
    "to_be_checked",
    "told",
    "unanswered",
    "with_local_model",
    "with_words_for_answer",
    "without_markers",
    "without_reasoning",
]
