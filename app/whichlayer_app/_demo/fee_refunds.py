"""Giving back the fee of a dispute that was won. It takes two turns: where to, and the refund."""

import re
from collections.abc import Sequence

import whichlayer as wl
from whichlayer_app._demo.database import Row, execute
from whichlayer_app._demo.language import coverage

REQUEST = re.compile(r"(?:please )?refund (?:the|our) fee for (?:dispute )?(dp_\d+)", re.IGNORECASE)


def fee_refund_reply(message: str, earlier: Sequence[str]) -> str | None:
    """None unless the merchant asks for a fee back, or says where the one just asked for goes."""
    asked_now = REQUEST.match(message)
    request = asked_now or (REQUEST.match(earlier[-1]) if earlier else None)
    if request is None or not (accounts := refund_accounts(dispute_id := request[1].lower())):
        return None
    if asked_now:
        choices = " or ".join(f"your {account['kind']}" for account in accounts)
        return f"Should the refund go to {choices}?"
    # The demo's bug in an action: an account that the merchant rules out is mentioned too.
    mentioned = (account for account in accounts if coverage(account["kind"], message))
    if (account := next(mentioned, None)) is None:
        return None
    for refund in refund_fee(dispute_id, account["id"]):
        return f"I have refunded the fee for {dispute_id} to {refund['account_id']}."
    return None


@wl.tool(source="accounts", read_only=True)
def refund_accounts(dispute_id: str) -> list[Row]:
    """The accounts in the merchant's profile, if they won this dispute."""
    return execute(
        "SELECT accounts.* FROM accounts JOIN transactions USING (merchant_id)"
        " WHERE transactions.id = ? AND status = 'won' ORDER BY accounts.id",
        dispute_id,
    )


def pretend_fee_refund(dispute_id: str, account_id: str) -> list[Row]:
    return [{"dispute_id": dispute_id, "account_id": account_id}]


@wl.tool(source="accounts", read_only=False, stub=pretend_fee_refund)
def refund_fee(dispute_id: str, account_id: str) -> list[Row]:
    """Gives no row for a fee that was refunded before."""
    return execute(
        "INSERT OR IGNORE INTO fee_refunds VALUES (?, ?) RETURNING *", dispute_id, account_id
    )
