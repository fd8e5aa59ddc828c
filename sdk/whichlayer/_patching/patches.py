"""Replacing a library's functions, in a way that can be undone."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

Hook = Callable[..., Any]
"""Called in place of a function, with that function first. It returns what that would."""


class Patches:
    def __init__(self) -> None:
        self._made: dict[tuple[Any, str], tuple[Any, Any]] = {}

    def patch(self, owner: Any, name: str, hook: Hook) -> None:
        """`owner` is the class or module that defines the function. KeyError if it does not."""
        if (owner, name) in self._made:
            return
        original = vars(owner)[name]

        def function(*args: Any, **kwargs: Any) -> Any:
            # Binding it lets a decorator that is an object, as LlamaIndex's are, see the instance.
            if isinstance(owner, type):
                return original.__get__(args[0], type(args[0]))(*args[1:], **kwargs)
            return original(*args, **kwargs)

        def hooked(*args: Any, **kwargs: Any) -> Any:
            return hook(function, *args, **kwargs)

        async def hooked_async(*args: Any, **kwargs: Any) -> Any:
            return await hook(function, *args, **kwargs)

        new = wraps(original)(hooked_async if inspect.iscoroutinefunction(original) else hooked)
        self.replace(owner, name, new)

    def replace(self, owner: Any, name: str, new: object) -> None:
        if (owner, name) not in self._made:
            self._made[owner, name] = vars(owner).get(name), new
            setattr(owner, name, new)

    def undo(self) -> None:
        """One that another library has since wrapped stays, so a hook must be harmless then."""
        for (owner, name), (original, new) in list(self._made.items()):
            if vars(owner).get(name) is new:
                del self._made[owner, name]
                if original is None:
                    delattr(owner, name)
                else:
                    setattr(owner, name, original)
