"""Builtins that are written in Python."""

import contextlib
import inspect
import pkgutil
import runpy
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from regraft._errors import Error

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

# The plugin that defined each name; `None` if the program did.
_defined: dict[str, Path | None] = {}
_plugin_folders: set[str] = set()


class _ThisThread(threading.local):
    plugin: Path | None = None
    is_interrupted = False


_thread = _ThisThread()


def function(python_function: FunctionT, /) -> FunctionT:
    """Lets rules that are loaded from now on call a function by its name.

    Defining the name again, as a notebook does, replaces it for the rules loaded after that.
    """
    from regraft import _core

    name = getattr(python_function, "__name__", "")
    if not (name.isascii() and name.isidentifier()) or name.removeprefix("_")[:1].isupper():
        raise Error(f"rules cannot call '{name}': a function's name is a word in lower case")
    if _thread.plugin and _defined.get(name) not in (None, _thread.plugin):
        raise Error(f"the plugin {_defined[name]} has already defined '{name}'")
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
    _defined[name] = _thread.plugin
    return python_function


def run_script(script: Path) -> None:
    """As when Python runs it, it can import the modules beside it."""
    if not script.is_file():
        raise Error("there is no such file")
    _import_from(str(script.resolve().parent))
    outer, _thread.plugin = _thread.plugin, script.resolve()
    try:
        _guarded(
            "it", lambda: runpy.run_path(str(script), run_name=f"regraft_plugin_{script.stem}")
        )
    finally:
        _thread.plugin = outer


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """The engine makes an `Error` of whatever a builtin raises, but Ctrl-C must stay what it is."""
    _thread.is_interrupted = False
    try:
        yield
    except Error:
        if _thread.is_interrupted:
            raise KeyboardInterrupt from None
        raise


def _import_from(folder: str) -> None:
    """Its modules come before those of the same names beside other plugins."""
    others = _plugin_folders - {folder}
    names = {module.name for module in pkgutil.iter_modules([folder])}
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if top in names and (file := getattr(module, "__file__", None)):
            homes = (Path(other, top) for other in others)
            if any(home in (Path(file).with_suffix(""), *Path(file).parents) for home in homes):
                del sys.modules[name]
    if folder in _plugin_folders or folder not in sys.path:
        _plugin_folders.add(folder)
        rest = [entry for entry in sys.path if entry not in _plugin_folders]
        sys.path[:] = [*rest, folder, *(entry for entry in sys.path if entry in others)]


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
    except KeyboardInterrupt:
        _thread.is_interrupted = True
        raise
    except (Exception, SystemExit) as error:
        package = str(Path(__file__).parent)
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if not frame.filename.startswith((package, "<frozen runpy>"))
        ]
        # A syntax error's place comes first, and is indented; notes come last.
        parts = traceback.format_exception_only(error)
        summary = parts.pop(next(i for i, part in enumerate(parts) if not part.startswith(" ")))
        lines = "".join([*traceback.format_list(frames), *parts]).rstrip()
        raise Error(f"{subject} raised {summary.strip()}\n{lines}".rstrip()) from error
