"""Python imports this as it starts, in each process of `python -m treefold run`."""

import importlib
import importlib.util
import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path

_HERE = Path(__file__).parent


def _start_watching() -> None:
    import json

    # `python -m` may have found the package in the working directory, where a script does not look.
    sys.path.append(str(_HERE.parents[2]))
    from treefold._cli.watch import Watch

    sys.path.pop()
    Watch(**json.loads(os.environ["TREEFOLD_RUN_WATCH"])).start()


def _forget_shadowed_modules() -> None:
    """The script may have its own `json.py`, in a folder that is not yet on the path."""
    folder = Path() if sys.argv[0] in ("-m", "-c") else Path(sys.argv[0]).resolve().parent
    names = list(sys.modules)
    for name in names[names.index(__name__) + 1 :]:  # Those that this module has imported.
        package = name.partition(".")[0]
        spec = PathFinder.find_spec(package, [str(folder.absolute())])
        if spec and spec.has_location and package != "treefold" and not sys.flags.safe_path:
            del sys.modules[name]


def _import_the_hidden_sitecustomize() -> None:
    this = sys.modules.pop(__name__)
    try:
        if importlib.util.find_spec(__name__):
            importlib.import_module(__name__)
    finally:
        sys.modules.setdefault(__name__, this)


sys.path[:] = [folder for folder in sys.path if folder != str(_HERE)]
# Another installation of Python may be unable to load this build.
if os.environ.get("TREEFOLD_RUN_PREFIX") == sys.prefix:
    _start_watching()
    _forget_shadowed_modules()
_import_the_hidden_sitecustomize()
