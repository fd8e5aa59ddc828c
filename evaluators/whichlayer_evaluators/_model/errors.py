class InputError(ValueError):
    """Something the user gave cannot be used. The message names the place and the remedy.

    Where a function raises it, the command exits with 2.

    Example:
        >>> try:
        ...     cases = load_cases("golden.csv")
        ... except InputError as error:
        ...     print(error)
    """
