"""A digest of a cell's results, which tells whether running the same code again changed them."""

import hashlib
import pickle
import types
from typing import Any

from mazelib.browser.cells.snapshots import NOTEBOOK_MODULE


class _DigestPickler(pickle.Pickler):
    """Pickles code by name and by the data that it holds. The output is hashed, never loaded."""

    def reducer_override(self, value: Any) -> Any:
        """Return a reduction for the objects that `pickle` would look up by name."""
        state: Any
        if isinstance(value, types.ModuleType):
            return str, (value.__name__,)
        if isinstance(value, types.FunctionType) and value.__module__ != "builtins":
            contents = [cell.cell_contents for cell in value.__closure__ or ()]
            state = [contents, value.__defaults__, value.__kwdefaults__]
            is_importable = value.__module__ != NOTEBOOK_MODULE and "<" not in value.__qualname__
            if is_importable and value.__globals__.get("__name__") == value.__module__:
                return NotImplemented
        elif getattr(value, "__module__", None) != NOTEBOOK_MODULE:
            return NotImplemented
        elif isinstance(value, type):
            state = [item for name, item in vars(value).items() if name[0] != "_" and _is_data(item)]
        elif type(value).__name__ == "TypeAliasType":
            state = []
        else:
            return NotImplemented
        return str, (value.__name__,), state


def _is_data(attribute: object) -> bool:
    return not hasattr(attribute, "__get__")


def compute_digest(value: object) -> str | None:
    """Return a hash of `value` and all that it refers to, or None if some part cannot be pickled."""
    digest = hashlib.sha256()
    try:
        _DigestPickler(types.SimpleNamespace(write=digest.update)).dump(value)
    except Exception:  # a `__reduce__` method can raise anything
        return None
    return digest.hexdigest()
