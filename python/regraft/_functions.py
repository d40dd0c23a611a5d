"""Builtins that are written in Python."""

import inspect
import runpy
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from regraft._errors import Error

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

_defined: set[str] = set()


def function(python_function: FunctionT, /) -> FunctionT:
    """Lets rules that are loaded from now on call a function by its name.

    Defining the name again, as a notebook does, replaces it for the rules loaded after that.
    """
    from regraft import _core

    name = getattr(python_function, "__name__", "")
    if not (name.isascii() and name.isidentifier()) or name.removeprefix("_")[:1].isupper():
        raise Error(f"rules cannot call '{name}': a function's name is a word in lower case")
    parameters = list(inspect.signature(python_function).parameters.values())
    if any(one.kind == one.VAR_KEYWORD for one in parameters):
        raise Error(f"rules cannot call '{name}', since it takes **keywords")
    named = [one for one in parameters if one.kind != one.VAR_POSITIONAL]
    takes_rest = len(named) < len(parameters)
    if takes_rest and parameters[-1].kind != inspect.Parameter.VAR_POSITIONAL:
        raise Error(f"rules cannot call '{name}', since it has parameters after *arguments")

    def call(arguments: list[Any]) -> Any:
        return _guarded(name, lambda: _bound(python_function, named, arguments))

    words = [("*" if one.kind == one.VAR_POSITIONAL else "") + one.name for one in parameters]
    required = max((i + 1 for i, one in enumerate(named) if one.default is one.empty), default=0)
    _core.define_function(
        f"{name}({', '.join(words)})",
        " ".join((inspect.getdoc(python_function) or "").partition("\n\n")[0].split()),
        required,
        len(named) - required,
        takes_rest,
        call,
        name in _defined,
    )
    _defined.add(name)
    return python_function


def run_script(script: Path) -> None:
    """As when Python runs it, it can import the modules beside it."""
    if not script.is_file():
        raise Error("there is no such file")
    if (folder := str(script.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    _guarded("it", lambda: runpy.run_path(str(script), run_name=f"regraft_plugin_{script.stem}"))


def _bound(callee: Callable[..., Any], named: list[inspect.Parameter], arguments: list[Any]) -> Any:
    """To rules, an optional argument that is left out is `None`."""
    positional, keywords = [], {}
    for parameter, given in zip(named, arguments + [None] * len(named), strict=False):
        is_left_out = given is None and parameter.default is not parameter.empty
        value = parameter.default if is_left_out else given
        if parameter.kind == parameter.KEYWORD_ONLY:
            keywords[parameter.name] = value
        else:
            positional.append(value)
    return callee(*positional, *arguments[len(named) :], **keywords)


def _guarded(subject: str, work: Callable[[], Any]) -> Any:
    try:
        return work()
    except (Exception, SystemExit) as error:
        package = str(Path(__file__).parent)
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if not frame.filename.startswith((package, "<frozen runpy>"))
        ]
        *place, summary = traceback.format_exception_only(error)
        lines = "".join([*traceback.format_list(frames), *place]).rstrip()
        raise Error(f"{subject} raised {summary.strip()}\n{lines}".rstrip()) from error
