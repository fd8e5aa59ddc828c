"""The search, the tool and the prompt that the agents in this folder share."""

PROMPT = "You are a shop's support assistant. Look things up before you answer."
POLICIES = {
    "returns": "Returns are accepted for 30 days after delivery.",
    "shipping": "Express shipping costs 12 euros for each parcel.",
    "warranty": "The warranty on kettles lasts 24 months.",
}
ORDERS = {"A-1042": "delivered", "A-1043": "in transit"}


def search_policies(query: str) -> list[dict[str, str]]:
    """Search the shop's policies.

    Args:
        query: The words to look for.
    """
    return [{"id": topic, "text": text} for topic, text in POLICIES.items() if topic in query]


def get_order(order_id: str) -> dict[str, str]:
    """Look up an order.

    Args:
        order_id: The order's number.
    """
    if order_id not in ORDERS:
        raise ConnectionError("the archive of old orders is down")
    return {"id": order_id, "status": ORDERS[order_id]}
