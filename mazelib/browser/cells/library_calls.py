"""The effects of calls whose source is not in the notebook. An unlisted package gets the worst case."""

from enum import Enum, auto


class CallResult(Enum):
    """How the result of a call relates to its arguments."""

    IMMUTABLE = auto()
    ARRAY = auto()  # shares nothing with them
    COPY = auto()  # a new container of their elements
    ELEMENT = auto()  # one of their elements, or a view
    RECORD = auto()  # keeps references to them, but not to a random generator or an iterator
    WRAPPER = auto()  # keeps references to them
    ITERATOR = auto()  # keeps references to them, and has state of its own
    UNKNOWN = auto()  # like ITERATOR, and the call may mutate them


def _qualify(module: str, names: str) -> set[str]:
    return {f"{module}.{name}" for name in names.split()}


_VIEW_NAMES = (
    "reshape ravel squeeze transpose swapaxes diagonal real imag asarray asanyarray ascontiguousarray "
    "atleast_1d atleast_2d atleast_3d broadcast_to expand_dims flip fliplr flipud moveaxis rot90 "
    "split array_split hsplit vsplit unstack permute_dims matrix_transpose diag einsum"
)
# By qualified name or by a prefix of one. The longest match applies.
_RESULTS = {
    name: result
    for result, names in {
        CallResult.IMMUTABLE: {"math", "cmath", "statistics", "time", "textwrap", "pprint", "mazelib.figures"}
        | _qualify("builtins", "all any bool display float format help id int isinstance len print")
        | _qualify("builtins", "range repr round str"),
        CallResult.ARRAY: {"numpy", "mazelib.softmax", "mazelib.policy_of", "mazelib.score"},
        CallResult.COPY: {"builtins", "copy", "dataclasses", "typing", "fractions", "decimal", "json"}
        | _qualify("collections", "Counter OrderedDict deque namedtuple"),
        CallResult.ELEMENT: _qualify("builtins", "getattr max min next vars memoryview")
        | _qualify("numpy", _VIEW_NAMES)
        | {"numpy.lib.stride_tricks"},
        CallResult.RECORD: {"mazelib"},
        CallResult.UNKNOWN: {"builtins.unknown"},  # a name that no cell binds, as after a star import
        CallResult.WRAPPER: _qualify("builtins", "classmethod dict property staticmethod")
        | {"functools", "dataclasses.dataclass", "dataclasses.field", "dataclasses.replace"}
        | {"numpy.vectorize", "numpy.frompyfunc", "types"},
        CallResult.ITERATOR: {"itertools", "collections.defaultdict", "mazelib.figures.canvas"}
        | _qualify("builtins", "enumerate filter iter map open reversed zip")
        | _qualify("numpy", "ndenumerate ndindex nditer")
        | _qualify("numpy.random", "default_rng Generator RandomState SeedSequence")
        | _qualify("numpy.random", "MT19937 PCG64 PCG64DXSM Philox SFC64")
        | _qualify("mazelib", "Training training.Training training.session.Training to_gymnasium"),
    }.items()
    for name in names
}

# The methods of built-in containers and of arrays that mutate their receiver.
MUTATING_METHODS = {
    *("append", "appendleft", "extend", "extendleft", "insert", "add", "update", "setdefault"),
    *("pop", "popleft", "popitem", "remove", "discard", "clear", "subtract", "move_to_end"),
    *("difference_update", "intersection_update", "symmetric_difference_update"),
    *("sort", "reverse", "rotate", "fill", "put", "partition", "resize", "setflags", "setfield"),
    *("__setitem__", "__delitem__", "__setattr__", "__iadd__"),
}
ELEMENT_METHODS = {"get", "pop", "popleft", "popitem", "setdefault", "view", *_VIEW_NAMES.split()}
# Functions and methods that mutate their first argument.
MUTATING_FUNCTIONS = {
    *("at", "copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask", "shuffle"),
    *("setattr", "delattr", "__setattr__"),
}
UFUNC_INPUT_COUNTS = {
    **dict.fromkeys(("abs", "exp", "log", "negative", "sqrt", "square", "tanh"), 1),
    **dict.fromkeys(("add", "subtract", "multiply", "divide", "power", "matmul", "maximum", "minimum"), 2),
}
NUMPY_CALLBACK_FUNCTIONS = _qualify("numpy", "apply_along_axis apply_over_axes fromfunction piecewise")
# Functions that construct an instance of their argument's class, and so call its `__post_init__`.
REPLACE_FUNCTIONS = {"copy.replace", "dataclasses.replace"}
# Calls that can affect any later cell: they change a global setting or write a file.
GLOBAL_MUTATORS = {
    *_qualify("numpy", "set_printoptions seterr save savetxt savez savez_compressed"),
    *_qualify("warnings", "filterwarnings simplefilter resetwarnings"),
    *("builtins.open", "mazelib.language.use", "sys.setrecursionlimit"),
}
FILE_METHODS = {"write_text", "write_bytes", "tofile"}
# Built-ins that reach global names which the source does not spell out.
DYNAMIC_FUNCTIONS = _qualify("builtins", "eval exec globals")
NAMESPACE_FUNCTIONS = _qualify("builtins", "dir locals vars")  # only without arguments


def get_call_result(qualified_name: str) -> CallResult:
    """Classify the function `qualified_name`."""
    while qualified_name and qualified_name not in _RESULTS:
        qualified_name = qualified_name.rpartition(".")[0]
    return _RESULTS.get(qualified_name, CallResult.UNKNOWN)


def mutates_global_state(qualified_name: str) -> bool:
    """Whether the function `qualified_name` changes a global setting or writes a file."""
    return qualified_name in GLOBAL_MUTATORS


def uses_global_rng(qualified_name: str) -> bool:
    """Whether the function `qualified_name` seeds or advances a module's own random generator."""
    is_random = qualified_name.startswith(("random.", "numpy.random."))
    return is_random and get_call_result(qualified_name) is not CallResult.ITERATOR
