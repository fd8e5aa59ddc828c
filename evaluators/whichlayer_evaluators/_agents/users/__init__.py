"""The user's side of a conversation: a script, and then a model that plays them."""

from whichlayer_evaluators._agents.users.user import Said, User, Users

__all__ = ["Said", "User", "Users"]
