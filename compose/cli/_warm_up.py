"""``compose-vectors warm-up``."""

import warnings
from typing import Annotated

import typer

from compose.cli._options import note
from compose.exceptions import ComposeError, ComposeWarning


def warm_up(
    methods: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[METHOD]...",
            help="Methods with kernels of their own, such as gem. additive, sif and usif are "
            "always included.",
        ),
    ] = None,
) -> None:
    """Compile the kernels into the cache, so that later runs are fast from the start."""
    import compose
    from compose._jit import folder_in_use, folders, unsaved, use_kernels

    composers = [compose.make(name.lower()) for name in methods or []]
    use_kernels()
    # The built-in table only stands in for the user's, so what is said of it does not matter.
    with warnings.catch_warnings(action="ignore", category=ComposeWarning):
        compose.warm_up(*composers)
    if unsaved:
        raise ComposeError(
            f"The kernels could not be written to {' or '.join(map(str, folders()))}. "
            "Set NUMBA_CACHE_DIR to a folder that is writable and has room."
        )
    note(f"The kernels are cached in {folder_in_use()}.")
