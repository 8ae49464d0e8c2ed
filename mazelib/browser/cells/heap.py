"""The abstract values of the dependency analysis: objects, and the scopes that bind names to them."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    """What the analysis knows about an object."""

    PLAIN = auto()
    ARRAY = auto()  # copies what is stored in it, so it has no referents
    CLASS = auto()
    STATEFUL = auto()  # any use may mutate it: a random generator, an iterator, an unknown type


@dataclass(eq=False)
class HeapObject:
    """All objects that one expression allocates, with their views and their unnamed parts."""

    kind: Kind = Kind.PLAIN
    referents: set["HeapObject"] = field(default_factory=set)
    mutating_cells: set[str] = field(default_factory=set)
    deferred_names: set[str] = field(default_factory=set)  # globals that its code or annotations may read


type Value = frozenset[HeapObject]  # the objects that an expression may evaluate to
IMMUTABLE: Value = frozenset()


@dataclass(eq=False, kw_only=True)
class ImportedObject(HeapObject):
    """A module, a built-in, or an attribute of either."""

    qualified_name: str


@dataclass(eq=False, kw_only=True)
class Function(HeapObject):
    """Code in a cell that runs later than its definition, and reads global names then."""

    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: "Scope"
    index: int  # the order of definition
    is_method: bool
    is_generator: bool
    names: set[str]  # all that its code mentions
    defaults: dict[str, Value] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The name in the `def` statement."""
        return getattr(self.node, "name", "<lambda>")

    @property
    def is_implicit(self) -> bool:
        """Whether the method can run without a call that names it, as operators and properties do."""
        is_special = self.name.startswith(("__", "<")) and self.name not in ("__init__", "__post_init__")
        return is_special or bool(getattr(self.node, "decorator_list", ()))

    @property
    def is_hidden(self) -> bool:
        """Whether the function runs only through its instance or its generator."""
        return self.is_method or (self.is_generator and isinstance(self.node, ast.Lambda))

    @property
    def is_static(self) -> bool:
        """Whether the function is a static method."""
        return "staticmethod" in map(ast.unparse, getattr(self.node, "decorator_list", ()))


class Binding(NamedTuple):
    """The possible values of a name, and the cells that may have assigned it last."""

    value: Value = IMMUTABLE
    cells: frozenset[str] = frozenset()
    is_unavailable: bool = False  # the last of `cells` cannot run in the browser

    def join(self, other: "Binding") -> "Binding":
        """Return the union of two alternatives, or the newer one if the older is unavailable.

        If the newer one's branch is then not taken, reading the name raises a `NameError`.
        """
        if self.cells and other.cells and self.is_unavailable != other.is_unavailable:
            return other if self.is_unavailable else self
        return Binding(
            self.value | other.value, self.cells | other.cells, self.is_unavailable or other.is_unavailable
        )


@dataclass(eq=False)
class Scope:
    """The names of the notebook, or of one call, class body or comprehension."""

    parent: "Scope | None" = None
    node: ast.AST | None = None
    bindings: dict[str, Binding] = field(default_factory=dict)
    history: list[tuple[str, Binding]] = field(default_factory=list)
    outer_scopes: dict[str, "Scope"] = field(default_factory=dict)  # from `global` and `nonlocal`
    closures: set[Function] = field(default_factory=set)  # the functions defined in it
    result: Value = IMMUTABLE

    def find_owner(self, name: str) -> "Scope":
        """Return the innermost scope that binds `name`, or else the global scope."""
        if name in self.outer_scopes:
            return self.outer_scopes[name]
        return self if name in self.bindings or not self.parent else self.parent.find_owner(name)

    def bind(self, name: str, binding: Binding) -> None:
        """Replace the binding of `name`."""
        self.bindings[name] = binding
        self.history.append((name, binding))

    def merge(self, bindings: Iterable[tuple[str, Binding]]) -> None:
        """Add `bindings` as alternatives to the current ones."""
        for name, binding in dict.fromkeys(bindings):
            self.bind(name, self.bindings.get(name, Binding()).join(binding))


def join_values(values: Iterable[Iterable[HeapObject]]) -> Value:
    """Return the union of `values`."""
    return IMMUTABLE.union(*values)


def get_referents(value: Value) -> Value:
    """Return the objects that `value` refers to directly."""
    return join_values(item.referents for item in value)


def get_elements(value: Value) -> Value:
    """Return what indexing or iterating over `value` may give: a referent, or a view of `value`."""
    views = frozenset(item for item in value if item.kind is not Kind.STATEFUL)
    # A generator refers to its function, but does not yield it.
    items = (item for item in get_referents(value - views) if not getattr(item, "is_generator", False))
    return exclude_hidden_code(get_referents(views).union(items)) | views


def exclude_hidden_code(value: Value) -> Value:
    """Return `value` without methods and generator expressions' bodies, which are not values themselves."""
    return frozenset(item for item in value if not (isinstance(item, Function) and item.is_hidden))


def find_reachable(value: Value) -> Value:
    """Return `value` with everything that it refers to, directly or indirectly."""
    reachable = frontier = value
    while frontier := get_referents(frontier) - reachable:
        reachable |= frontier
    return reachable


def add_referents(containers: Value, value: Value) -> None:
    """Record that `value` is stored in one of `containers`."""
    for container in select_data(containers):
        if container.kind is not Kind.ARRAY:
            container.referents |= value


def select_data(value: Value) -> Value:
    """Return `value` without the modules, classes and functions that its other objects refer to.

    An attribute or an element of an instance may be its class, as far as the analysis knows, but an
    assignment through it is not meant for the class.
    """
    data = frozenset(item for item in value if type(item) is HeapObject and item.kind is not Kind.CLASS)
    return data or value
