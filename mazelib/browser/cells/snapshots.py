"""Records how a cell mutates existing objects, so that the mutations can be undone and replayed in place."""

import functools
import gc
import operator
import pickle
import random
import sys
import types
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from mazelib import language

NOTEBOOK_MODULE = "__main__"
ATOMIC_TYPES = (
    *(types.NoneType, int, float, complex, str, bytes, range, np.generic, np.dtype, np.ufunc),
    *(types.CodeType, types.FrameType, types.TracebackType),
)


def _are_identical(first: Any, second: Any) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second, strict=True))


def _are_identical_mappings(first: Any, second: Any) -> bool:
    return _are_identical(first, second) and _are_identical(first.values(), second.values())


class Accessor(NamedTuple):
    """Copies, restores and compares the state of one kind of object, without that of its referents."""

    get_state: Callable[[Any], Any]
    set_state: Callable[[Any, Any], object]
    are_equal: Callable[[Any, Any], bool] = operator.eq


class SavedState(NamedTuple):
    """The state that `target` had at some time."""

    target: Any
    accessor: Accessor
    state: Any


def _set_items(target: Any, state: Any) -> None:
    target.clear()
    (target.update if isinstance(target, dict | set) else target.extend)(state)


def _set_array(array: Any, state: Any) -> None:
    if array.shape != state.shape:
        array.resize(state.shape, refcheck=False)
    is_writeable, array.flags.writeable = array.flags.writeable, True
    array[...] = state
    array.flags.writeable = is_writeable


def _get_attributes(target: Any) -> dict[str, Any]:
    """Return the attributes of a class, the slots of an instance, or the contents of a closure cell."""
    if isinstance(target, type):
        return {name: value for name, value in vars(target).items() if not name.startswith("__")}
    names = ["cell_contents"] if isinstance(target, types.CellType) else _list_slots(type(target))
    attributes = {}
    for name in names:
        try:
            attributes[name] = object.__getattribute__(target, name)
        except AttributeError, ValueError:  # not assigned yet
            continue
    return attributes


def _set_attributes(target: Any, state: dict[str, Any]) -> None:
    base: Any = type if isinstance(target, type) else object
    for name in _get_attributes(target).keys() - state.keys():
        base.__delattr__(target, name)
    for name, value in state.items():
        if not isinstance(target, type) or vars(target).get(name, target) is not value:
            base.__setattr__(target, name, value)


def _list_slots(cls: type) -> list[str]:
    members = (item for base in cls.__mro__ if "__slots__" in vars(base) for item in vars(base).items())
    return [name for name, member in members if isinstance(member, types.MemberDescriptorType)]


def _access_pickled(get_state: Callable[[Any], Any], set_state: Callable[[Any, Any], object]) -> Accessor:
    return Accessor(
        lambda target: pickle.dumps(get_state(target)),
        lambda target, state: set_state(target, pickle.loads(state)),
    )


def _set_warning_filters(_: object, filters: list[Any]) -> None:
    warnings.resetwarnings()  # also invalidates the cache of warnings already shown
    warnings.filters[:] = filters  # type: ignore[index]


_SEQUENCE = Accessor(list, _set_items, _are_identical)
_MAPPING = Accessor(lambda mapping: dict(mapping.items()), _set_items, _are_identical_mappings)
_ATTRIBUTES = Accessor(_get_attributes, _set_attributes, _are_identical_mappings)
_ARRAY = Accessor(np.copy, _set_array, lambda a, b: a.shape == b.shape and a.tobytes() == b.tobytes())
_RNG = _access_pickled(lambda rng: rng.__getstate__(), lambda rng, state: rng.__setstate__(state))
# A module gains attributes when a submodule is imported, and must keep those.
_MODULE = Accessor(
    lambda module: dict(vars(module)),
    lambda module, state: vars(module).update(state),
    lambda old, new: all(new.get(name) is value for name, value in old.items()),
)
_GLOBAL_SETTINGS = (
    Accessor(lambda _: np.get_printoptions(), lambda _, options: np.set_printoptions(**options)),
    Accessor(lambda _: np.geterr(), lambda _, options: np.seterr(**options)),
    Accessor(lambda _: list(warnings.filters), _set_warning_filters),
    Accessor(lambda _: sys.getrecursionlimit(), lambda _, limit: sys.setrecursionlimit(limit)),
    Accessor(lambda _: random.getstate(), lambda _, state: random.setstate(state)),
    _access_pickled(lambda _: np.random.get_state(), lambda _, state: np.random.set_state(state)),  # noqa: NPY002
)


@functools.lru_cache(maxsize=512)
def _get_accessors(cls: type) -> tuple[Accessor, ...]:
    accessors: dict[Any, Accessor] = {
        (list, set, deque, bytearray): _SEQUENCE,
        dict: _MAPPING,
        np.ndarray: _ARRAY,
        (np.random.BitGenerator, np.random.RandomState, random.Random): _RNG,
        types.ModuleType: _MODULE,
        (type, types.CellType): _ATTRIBUTES,
    }
    matches = tuple(accessor for bases, accessor in accessors.items() if issubclass(cls, bases))
    return (*matches, _ATTRIBUTES) if _list_slots(cls) else matches


def _list_referents(item: Any) -> Iterable[Any]:
    cls = type(item)
    if issubclass(cls, np.ndarray):
        return [item.base, *(item.flat if item.dtype == object else ())]
    if issubclass(cls, types.ModuleType):
        exports = map(vars(item).get, vars(item).get("__all__", ()))
        return [value for value in exports if isinstance(value, types.ModuleType | dict | list)]
    if issubclass(cls, type):
        return [*item.__bases__, *vars(item).values()]
    if cls is types.FunctionType:
        return [item.__closure__, item.__defaults__, item.__kwdefaults__, vars(item)]
    if issubclass(cls, np.random.Generator):
        return [item.bit_generator]
    if _is_opaque(item) or _RNG in _get_accessors(cls):  # type: ignore[arg-type]
        return []
    try:
        attributes = [object.__getattribute__(item, "__dict__")]
    except AttributeError:
        attributes = []
    return [*attributes, *gc.get_referents(item)]


def _is_library_code(item: Any) -> bool:
    if type(item) is types.FunctionType:
        return item.__globals__.get("__name__") != NOTEBOOK_MODULE
    is_code = issubclass(type(item), type) or hasattr(type(item), "cache_clear")
    return is_code and getattr(item, "__module__", None) != NOTEBOOK_MODULE


def _is_opaque(item: Any) -> bool:
    return _is_opaque_type(type(item))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=512)
def _is_opaque_type(cls: type) -> bool:
    """Whether instances have state that C code hides, as iterators, files and caches do."""
    methods = [getattr(cls, name, None) for name in ("__next__", "__setitem__", "cache_clear")]
    is_native = any(method and not isinstance(method, types.FunctionType) for method in methods)
    return (is_native and not _get_accessors(cls)) or cls is np.random.SeedSequence


def walk_objects(roots: Iterable[Any]) -> Iterator[Any]:
    """Yield once each object that `roots` reach, other than numbers, strings and libraries' code."""
    pending, visited = list(roots), {}
    while pending:
        item = pending.pop()
        if issubclass(type(item), ATOMIC_TYPES) or id(item) in visited:
            continue
        visited[id(item)] = item
        if not _is_library_code(item):
            yield item
            pending.extend(_list_referents(item))


def find_opaque_objects(roots: Iterable[Any]) -> dict[int, Any]:
    """Return, by `id`, the objects that `roots` reach and whose state cannot be saved."""
    return {id(item): item for item in walk_objects(roots) if _is_opaque(item)}


class Snapshot:
    """The current state of the global settings and of all that `roots` reach."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.opaque_ids: set[int] = set()
        self._states = [SavedState(None, accessor, accessor.get_state(None)) for accessor in _GLOBAL_SETTINGS]
        for item in walk_objects([*roots, language]):
            if _is_opaque(item):
                self.opaque_ids.add(id(item))
            elif not (isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray)):  # a view
                for accessor in _get_accessors(type(item)):  # type: ignore[arg-type]
                    self._states.append(SavedState(item, accessor, accessor.get_state(item)))

    def find_changes(self) -> tuple[list[SavedState], list[SavedState]]:
        """Return the old and the new states of what has changed since the snapshot was taken."""
        old_states, new_states = [], []
        for saved in self._states:
            state = saved.accessor.get_state(saved.target)
            if not saved.accessor.are_equal(saved.state, state):
                old_states.append(saved)
                new_states.append(saved._replace(state=state))
        return old_states, new_states


def restore_states(states: Iterable[SavedState]) -> list[SavedState]:
    """Put each object into its saved state, and return the states that this replaces."""
    replaced = []
    for target, accessor, state in states:
        replaced.append(SavedState(target, accessor, accessor.get_state(target)))
        accessor.set_state(target, state)
    return replaced
