"""Python imports this as it starts, in each process of `python -m treefold run`."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path

_HERE = Path(__file__).parent


def _start_watching() -> None:
    import json

    # `python -m` may have found the package in the working directory, where a script does not look.
    sys.path.append(str(_HERE.parents[2]))
    from treefold._cli.watch import Watch

    sys.path.pop()
    Watch(**json.loads(os.environ["TREEFOLD_RUN_WATCH"])).start()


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
_import_the_hidden_sitecustomize()
