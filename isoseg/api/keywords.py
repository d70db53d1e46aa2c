"""Showing a function's options in its signature, for `help` and for notebooks."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any

from isoseg.options.base import Options


def keywords_of[Function: Callable[..., Any]](options: type[Options]) -> Callable[[Function], Function]:
    """Mark a function whose `**keywords` are the fields of `options`."""

    def mark(function: Function) -> Function:
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        own = [item for item in signature.parameters.values() if item.kind is not item.VAR_KEYWORD]
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, (default, _) in options.specs().items()
        ]
        vars(function).update(__signature__=signature.replace(parameters=own + keywords), options=options)
        return function

    return mark
