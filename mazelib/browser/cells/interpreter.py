"""An abstract interpreter that follows names, aliases and mutations through a notebook's statements.

It runs no code. Where it cannot tell, it assumes the effect, so it errs towards extra dependencies.
`calls.py` extends it with function calls.
"""

import ast
import builtins
import itertools
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from mazelib.browser.cells.free_names import find_annotation_names, find_free_names
from mazelib.browser.cells.heap import (
    IMMUTABLE,
    Binding,
    Function,
    HeapObject,
    ImportedObject,
    Kind,
    Scope,
    Value,
    add_referents,
    exclude_hidden_code,
    find_reachable,
    get_elements,
    get_referents,
    join_values,
    select_data,
)
from mazelib.browser.cells.library_calls import MUTATING_METHODS
from mazelib.browser.cells.requirements import get_requirement

MAX_STEPS_PER_CELL = 30_000
MAX_LOOP_PASSES = 8
MAX_NAME_DEPTH = 6  # of a qualified name, which `node = node.parent` in a loop would extend forever
type Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class AnalysisLimitError(Exception):
    """A cell takes more than `MAX_STEPS_PER_CELL` steps to analyse."""


@dataclass
class CellEffects:
    """What one cell needs."""

    cell_id: str
    dependencies: set[str] = field(default_factory=set)
    inputs: dict[str, set[str]] = field(default_factory=dict)  # by global name, the cells that bind it
    deferred_reads: set[tuple[str, Binding]] = field(default_factory=set)  # those already recorded
    submodules: set[str] = field(default_factory=set)  # read as attributes, and imported by some cell
    requirement: str | None = None
    import_requirement: str | None = None  # imported at the top level, whether or not it is used
    reads_all_names: bool = False
    step_count: int = 0


class Interpreter:
    """The notebook's abstract state. `evaluate` advances it, and records what it reads in `effects`."""

    def __init__(self) -> None:
        self.scope = self.global_scope = Scope()
        self.effects = CellEffects("")
        self.global_state = HeapObject()  # settings and files, which every cell reads
        self.dynamic_cells: set[str] = set()  # those that may bind any name
        self.unavailable_cells: set[str] = set()  # those that cannot run in the browser
        self.imported_names: set[str] = set()  # qualified, from all import statements so far
        self.call_site: ast.AST | None = None
        self.call_results: dict[Hashable, Value] = {}  # valid until a global name is bound
        self.objects: dict[Hashable, HeapObject] = {}
        self._is_in_loop = self._is_in_try = False

    def evaluate(self, node: ast.AST | None) -> Value:
        """Apply the effects of a statement or an expression, and return its value."""
        if node is None:
            return IMMUTABLE
        self.effects.step_count += 1
        if self.effects.step_count > MAX_STEPS_PER_CELL:
            raise AnalysisLimitError
        if isinstance(node, ast.expr):
            return self._evaluate_expression(node)
        self._execute_statement(node)
        return IMMUTABLE

    def evaluate_all(self, nodes: Iterable[ast.AST | None]) -> Value:
        """Evaluate `nodes` in order, and return the union of their values."""
        return join_values(map(self.evaluate, nodes))

    def evaluate_call(self, node: ast.Call) -> Value:
        """Apply the effects of a call, and return its result."""
        raise NotImplementedError

    def call_value(self, node: ast.AST, callee: Value, argument: Value) -> Value:
        """Call `callee` with `argument` as any of its arguments."""
        raise NotImplementedError

    def call_stored_functions(self, value: Value) -> None:
        """Call the methods and callbacks that `value` refers to, since any use of it may."""
        raise NotImplementedError

    def allocate(self, node: ast.AST, referents: Value = IMMUTABLE, kind: Kind = Kind.PLAIN) -> Value:
        """Return the object that `node` creates in the current cell and call."""
        key = (self.effects.cell_id, self.call_site, node, kind)
        value = frozenset({self.objects.setdefault(key, HeapObject(kind))})
        add_referents(value, referents)
        return value

    def allocate_copy(self, node: ast.AST, value: Value) -> Value:
        """Return a shallow copy of `value`, or the result of arithmetic on it."""
        if value and all(item.kind is Kind.ARRAY for item in value):
            return self.allocate(node, kind=Kind.ARRAY)
        return self.allocate(node, get_referents(value))

    def record_mutation(self, value: Iterable[HeapObject]) -> None:
        """Record that the current cell may mutate `value`, and so needs its previous state."""
        for item in select_data(frozenset(value)):
            self.effects.dependencies |= item.mutating_cells
            item.mutating_cells.add(self.effects.cell_id)

    def read_name(self, name: str) -> Value:
        """Return the value of `name`, and record the cells that determine it."""
        owner = self.scope.find_owner(name)
        value, cells, _ = owner.bindings.get(name, Binding())
        if owner is self.global_scope:
            if name not in owner.bindings:
                is_builtin = hasattr(builtins, name) or name == "display"
                value = self.import_name(f"builtins.{name}" if is_builtin else f"builtins.unknown.{name}")
            self._record_input(name, cells, value)
            self.call_stored_functions(value)
        return value

    def record_read(self, value: Value) -> None:
        """Record that the current cell reads `value` and everything that it refers to."""
        for item in find_reachable(value):
            self.effects.dependencies |= item.mutating_cells
            if item.kind is Kind.STATEFUL:
                self.record_mutation([item])
            self._record_deferred_reads(item.deferred_names)
        for item in value:
            if isinstance(item, ImportedObject):
                self._record_requirement(item.qualified_name)

    def mark_cell_unavailable(self) -> frozenset[str]:
        """Record that the current cell cannot run in the browser, and return the names that it may bind."""
        self.unavailable_cells.add(self.effects.cell_id)
        bindings = self.global_scope.bindings
        names = frozenset(name for name, item in bindings.items() if self.effects.cell_id in item.cells)
        bindings |= {name: bindings[name]._replace(is_unavailable=True) for name in names}
        return names

    def bind_name(self, name: str, value: Value, scope: Scope | None = None) -> None:
        """Assign `value` to `name` in `scope`, which defaults to the current one."""
        scope, binding = scope or self.scope, Binding(value, frozenset({self.effects.cell_id}))
        owner = scope.outer_scopes.get(name, scope)
        if owner is self.global_scope and scope is owner:
            self.call_results.clear()
        if owner is self.scope:
            owner.bind(name, binding)
        else:  # branches are tracked in the current scope alone, so this one may not be taken
            owner.merge([(name, binding)])
            if owner is not self.global_scope:  # `nonlocal` changes the state of the closures
                self.record_mutation(owner.closures)
                add_referents(frozenset(owner.closures), value)

    def import_name(self, qualified_name: str) -> Value:
        """Return the module, or the attribute of one, that has `qualified_name`."""
        qualified_name = ".".join(qualified_name.split(".")[:MAX_NAME_DEPTH])
        return frozenset(
            {self.objects.setdefault(qualified_name, ImportedObject(qualified_name=qualified_name))}
        )

    def get_attribute(self, value: Value, name: str) -> Value:
        """Return the attribute `name` of `value`."""
        imported = {item for item in select_data(value) if isinstance(item, ImportedObject)}
        attributes = join_values(self.import_name(f"{item.qualified_name}.{name}") for item in imported)
        self.record_read(attributes)
        self.effects.submodules |= {
            f"{item.qualified_name}.{name}" for item in imported
        } & self.imported_names
        referents = classes = get_referents(value)
        while (
            classes := get_referents(frozenset(item for item in classes if item.kind is Kind.CLASS))
            - referents
        ):
            referents |= classes
        return attributes | (value - imported) | exclude_hidden_code(referents)

    @contextmanager
    def enter_scope(self, scope: Scope) -> Iterator[None]:
        """Make `scope` the current scope inside a `with` block."""
        previous_scope, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = previous_scope

    @contextmanager
    def _enter_optional_block(self) -> Iterator[None]:
        """Analyse code that may be skipped, or be left after any statement."""
        scope = self.scope
        bindings, history_length = dict(scope.bindings), len(scope.history)
        yield
        scope.bindings = bindings
        scope.merge(scope.history[history_length:])

    def _record_input(self, name: str, cells: frozenset[str], value: Value) -> None:
        self.effects.inputs.setdefault(name, set()).update(cells, self.dynamic_cells)
        self.effects.dependencies |= cells
        self.record_read(value)

    def _record_deferred_reads(self, names: Iterable[str]) -> None:
        """Record reads of the globals `names`, which may not happen, and so must add no requirement."""
        for name in names:
            binding = self.global_scope.bindings.get(name, Binding())
            if (name, binding) in self.effects.deferred_reads:
                continue
            self.effects.deferred_reads.add((name, binding))
            cells = binding.cells.union(*(item.mutating_cells for item in find_reachable(binding.value)))
            imports = (item.qualified_name for item in binding.value if isinstance(item, ImportedObject))
            if cells.isdisjoint(self.unavailable_cells) and not any(map(get_requirement, imports)):
                self._record_input(name, binding.cells, binding.value)

    def _record_requirement(self, qualified_name: str) -> None:
        if not self._is_in_try:
            self.effects.requirement = self.effects.requirement or get_requirement(qualified_name)

    def _assign(self, target: ast.AST | None, value: Value) -> None:
        match target:
            case ast.Name(id=name):
                self.bind_name(name, value)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                for element in targets:
                    self._assign(element, get_elements(value))
            case ast.Starred():
                self._assign(target.value, self.allocate(target, value))
            case ast.Subscript() | ast.Attribute():
                container = self.evaluate(target.value)
                self.evaluate(getattr(target, "slice", None))
                self.record_mutation(container)
                add_referents(container, value)

    def _evaluate_expression(self, node: ast.expr) -> Value:
        match node:
            case ast.Name():
                return self.read_name(node.id)
            case ast.Attribute():
                value = self.evaluate(node.value)
                return self.get_attribute(value, node.attr) | self._bind_method(node, value)
            case ast.Subscript() | ast.Starred():
                value = self.evaluate(node.value)
                self.evaluate(getattr(node, "slice", None))
                return get_elements(value)
            case ast.Call():
                return self.evaluate_call(node)
            case ast.Lambda():
                return self._define_function(node)
            case ast.NamedExpr():
                scope, value = self.scope, self.evaluate(node.value)
                while scope.parent and hasattr(scope.node, "generators"):
                    scope = scope.parent
                self.bind_name(node.target.id, value, scope)
                return value
            case ast.IfExp(test=first) | ast.BoolOp(values=[first, *_]):
                value = self.evaluate(first)
                with self._enter_optional_block():
                    others = [child for child in ast.iter_child_nodes(node) if child is not first]
                    return self.evaluate_all(others) | (value if isinstance(node, ast.BoolOp) else IMMUTABLE)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return self._evaluate_comprehension(node)
        operands = self.evaluate_all(ast.iter_child_nodes(node))
        match node:
            case ast.List() | ast.Tuple() | ast.Set() | ast.Dict():
                return self.allocate(node, operands)
            case ast.BinOp(op=ast.Add() | ast.Mult() | ast.BitOr()):  # containers have these operators
                return self.allocate_copy(node, operands)
            case ast.BinOp() | ast.UnaryOp() | ast.Compare():
                return self.allocate(node, kind=Kind.ARRAY)
            case ast.Yield() | ast.YieldFrom():
                self.scope.result |= operands | get_elements(operands)
        return IMMUTABLE

    def _evaluate_comprehension(self, node: Comprehension) -> Value:
        with self.enter_scope(Scope(self.scope, node)):
            sources = IMMUTABLE
            for generator in node.generators:
                sources |= (iterable := self.evaluate(generator.iter))
                self._assign(generator.target, get_elements(iterable))
                self.evaluate_all(generator.ifs)
            parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            elements = self.evaluate_all(parts)
        if not isinstance(node, ast.GeneratorExp):
            return self.allocate(node, elements)
        # A generator runs when it is consumed, which may be in a later cell.
        body = ast.Lambda(ast.arguments(), ast.ListComp(node.elt, node.generators))
        return self.allocate(node, elements | sources | self._define_function(body, node), Kind.STATEFUL)

    def _bind_method(self, node: ast.Attribute, receiver: Value) -> Value:
        """Return a function that calls the method `node.attr` on `receiver`, if that can mutate anything."""
        receiver = frozenset(item for item in receiver if not isinstance(item, ImportedObject))
        methods = (item.name for item in find_reachable(receiver) if isinstance(item, Function))
        if not receiver or (node.attr not in MUTATING_METHODS and node.attr not in methods):
            return IMMUTABLE
        definition = ast.parse(f"lambda *args, self: self.{node.attr}(*args)", mode="eval").body
        assert isinstance(definition, ast.Lambda)
        [function] = bound_method = self._define_function(definition, node)
        assert isinstance(function, Function)
        function.referents |= receiver
        function.defaults["self"] = frozenset(function.referents)
        return bound_method

    def _define_function(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, site: ast.AST | None = None
    ) -> Value:
        parameters = node.args
        positional = [*parameters.posonlyargs, *parameters.args]
        pairs = [
            *zip(reversed(positional), reversed(parameters.defaults), strict=False),
            *zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True),
        ]
        defaults = {parameter.arg: self.evaluate(default) for parameter, default in pairs}
        scope = self.scope
        while scope.parent and isinstance(scope.node, ast.ClassDef):
            scope = scope.parent
        key = (self.effects.cell_id, self.call_site, site or node)
        if key not in self.objects:
            nodes = list(ast.walk(node))
            self.objects[key] = Function(
                node=node,
                scope=scope,
                index=len(self.objects),
                is_method=scope is not self.scope,
                is_generator=isinstance(site, ast.GeneratorExp)
                or any(isinstance(n, ast.Yield | ast.YieldFrom) for n in nodes),
                names={n.id for n in nodes if isinstance(n, ast.Name)},
                deferred_names={
                    name for name in find_free_names(node) if scope.find_owner(name) is self.global_scope
                },
            )
        function = self.objects[key]
        assert isinstance(function, Function)
        function.scope = scope
        scope.closures.add(function)
        function.defaults = {
            name: function.defaults.get(name, IMMUTABLE) | defaults[name] for name in defaults
        }
        function.referents |= join_values(defaults.values())
        return frozenset({function})

    def _execute_statement(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)) if len(
                targets
            ) == len(values) and not any(isinstance(item, ast.Starred) for item in (*targets, *values)):
                for target, value in zip(targets, list(map(self.evaluate, values)), strict=True):
                    self._assign(target, value)
            case ast.Assign():
                value = self.evaluate(node.value)
                for target in node.targets:
                    self._assign(target, value)
            case ast.AnnAssign():
                if isinstance(self.scope.node, ast.ClassDef):  # other annotations are never evaluated
                    self.evaluate(node.annotation)
                if node.value:
                    self._assign(node.target, self.evaluate(node.value))
            case ast.AugAssign():
                value, operand = self.evaluate(node.target), self.evaluate(node.value)
                self.record_mutation(value)
                add_referents(value, get_referents(operand))
                self._assign(node.target, value or self.allocate_copy(node, operand))
            case ast.Delete():
                for target in node.targets:
                    self.evaluate(target)
                    self._assign(target, IMMUTABLE)
            case ast.Return():
                self.scope.result |= self.evaluate(node.value)
            case ast.Global():
                self.scope.outer_scopes |= dict.fromkeys(node.names, self.global_scope)
            case ast.Nonlocal() if parent := self.scope.parent:
                self.scope.outer_scopes |= {name: parent.find_owner(name) for name in node.names}
            case ast.Import() | ast.ImportFrom():
                self._execute_import(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._execute_definition(node)
            case ast.TypeAlias():
                self._assign(node.name, self._attach_annotations(node, self.allocate(node)))
            case _:
                self._execute_control_flow(node)

    def _execute_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                name, qualified_name = alias.asname or alias.name, f"{node.module}.{alias.name}"
            else:
                name = alias.asname or alias.name.partition(".")[0]
                qualified_name = alias.name if alias.asname else name
            path = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            self.imported_names.update(itertools.accumulate(path.split("."), "{}.{}".format))
            requirement = get_requirement(qualified_name.partition(".")[0])
            if name == "*":
                self.dynamic_cells.add(self.effects.cell_id)
                self._record_requirement(qualified_name)
            elif self._is_in_try and requirement:  # the cell handles the ImportError
                self.bind_name(name, IMMUTABLE)
            else:
                self.bind_name(name, self.import_name(qualified_name))
                self.effects.import_requirement = self.effects.import_requirement or requirement

    def _execute_definition(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        decorators = [(decorator, self.evaluate(decorator)) for decorator in node.decorator_list]
        if isinstance(node, ast.ClassDef):
            bases = self.evaluate_all([*node.bases, *(keyword.value for keyword in node.keywords)])
            with self.enter_scope(scope := Scope(self.scope, node)):
                self.evaluate_all(node.body)
            members = join_values(binding.value for binding in scope.bindings.values())
            value = self.allocate(node, bases | members, Kind.CLASS)
        else:
            value = self._define_function(node)
        self._attach_annotations(node, value)
        for decorator, callee in reversed(decorators):
            value |= self.call_value(decorator, callee, value)
        self.bind_name(node.name, value)

    def _attach_annotations(self, node: ast.AST, value: Value) -> Value:
        """Record the names in the lazy annotations of `node`, which defines `value`, and return `value`."""
        names = find_annotation_names(node)
        for item in value:
            item.deferred_names |= names
        # Python caches evaluated annotations, so an edit of these names must run the definition again.
        self._record_deferred_reads(names)
        return value

    def _execute_control_flow(self, node: ast.AST) -> None:
        match node:
            case ast.If():
                self.evaluate(node.test)
                bindings = dict(self.scope.bindings)
                self.evaluate_all(node.body)
                self.scope.bindings, bindings = bindings, self.scope.bindings
                self.evaluate_all(node.orelse)
                self.scope.merge(item for item in bindings.items() if item not in self.scope.bindings.items())
            case ast.For() | ast.AsyncFor() | ast.While():
                self._execute_loop(node)
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    self._assign(item.optional_vars, self.evaluate(item.context_expr))
                if any("suppress" in ast.unparse(item) for item in node.items):
                    self._execute_guarded(node.body, True)
                else:
                    self.evaluate_all(node.body)
            case ast.Try() | ast.TryStar():
                handled = " ".join(ast.unparse(item.type or ast.Name("Exception")) for item in node.handlers)
                names = ("ImportError", "ModuleNotFoundError", "Exception")
                self._execute_guarded(node.body, any(name in handled for name in names))
                blocks: list[Iterable[ast.AST]] = [*([handler] for handler in node.handlers), node.orelse]
                for block in blocks:
                    with self._enter_optional_block():
                        self.evaluate_all(block)
                self.evaluate_all(node.finalbody)
            case ast.ExceptHandler(name=str(name)):
                self.evaluate(node.type)
                self.bind_name(name, IMMUTABLE)
                self.evaluate_all(node.body)
            case ast.Match():
                subject = find_reachable(self.evaluate(node.subject))
                for case in node.cases:
                    with self._enter_optional_block():
                        for pattern in ast.walk(case.pattern):
                            if capture := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                                self.bind_name(capture, subject)
                        self.evaluate(case)
            case _:
                self.evaluate_all(ast.iter_child_nodes(node))

    def _execute_guarded(self, body: list[ast.stmt], handles_import_error: bool) -> None:
        was_in_try = self._is_in_try
        self._is_in_try |= handles_import_error
        try:
            with self._enter_optional_block():
                self.evaluate_all(body)
        finally:
            self._is_in_try = was_in_try

    def _execute_loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        """Repeat the outermost loop's body until aliases stop spreading. That repeats inner loops too."""
        iterable = IMMUTABLE if isinstance(node, ast.While) else self.evaluate(node.iter)
        was_in_loop, self._is_in_loop = self._is_in_loop, True
        try:
            for _ in range(MAX_LOOP_PASSES):
                previous_state = None if was_in_loop else self._summarise_state()
                if isinstance(node, ast.While):
                    self.evaluate(node.test)
                with self._enter_optional_block():
                    self._assign(getattr(node, "target", None), get_elements(iterable))
                    self.evaluate_all(node.body)
                if was_in_loop or self._summarise_state() == previous_state:
                    break
        finally:
            self._is_in_loop = was_in_loop
        with self._enter_optional_block():
            self.evaluate_all(node.orelse)

    def _summarise_state(self) -> tuple[dict[str, Binding], int]:
        return dict(self.scope.bindings), sum(len(item.referents) for item in self.objects.values())
