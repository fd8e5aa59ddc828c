class InputError(ValueError):
    """Something the user gave cannot be used. The message names the place and the remedy."""
