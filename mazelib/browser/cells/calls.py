"""Function calls in the abstract interpreter: the notebook's are followed, and libraries' looked up."""

import ast
from typing import NamedTuple

from mazelib.browser.cells import library_calls
from mazelib.browser.cells.heap import (
    IMMUTABLE,
    Function,
    HeapObject,
    ImportedObject,
    Kind,
    Scope,
    Value,
    add_referents,
    find_reachable,
    get_elements,
    get_referents,
    join_values,
    select_data,
)
from mazelib.browser.cells.interpreter import Interpreter
from mazelib.browser.cells.library_calls import CallResult


class Arguments(NamedTuple):
    """The arguments of a call. `unpacked` may go to any parameter."""

    positional: list[Value]
    keywords: dict[str, Value]
    unpacked: Value = IMMUTABLE

    def join(self) -> Value:
        """Return the union of all arguments."""
        return join_values([*self.positional, *self.keywords.values(), self.unpacked])


class CallInterpreter(Interpreter):
    """The complete interpreter."""

    def __init__(self) -> None:
        super().__init__()
        self._global_rng = HeapObject()
        self._active_functions: list[Function] = []
        self._discarded_call: ast.AST | None = None

    def evaluate(self, node: ast.AST | None) -> Value:
        """Apply the effects of `node`, and return its value."""
        if isinstance(node, ast.Expr):
            self._discarded_call = node.value
        return super().evaluate(node)

    def evaluate_call(self, node: ast.Call) -> Value:
        """Apply the effects of a call, and return its result."""
        is_discarded = node is self._discarded_call
        if isinstance(node.func, ast.Attribute):
            name, receiver = node.func.attr, self.evaluate(node.func.value)
            imported: Value = frozenset(
                item for item in select_data(receiver) if isinstance(item, ImportedObject)
            )
            callee = self.get_attribute(imported, name)
        else:
            name, callee = getattr(node.func, "id", ""), self.evaluate(node.func)
            receiver = imported = IMMUTABLE
        arguments = self._evaluate_arguments(node)
        result = self._record_argument_mutations(name, callee, arguments, is_discarded)
        if "copy" in arguments.keywords:  # as in a.astype(float, copy=False)
            result |= join_values(arguments.positional[:1]) | (receiver - imported)
        match node:
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(attribute)), *_]):
                result |= self.evaluate(ast.Attribute(owner, attribute))
        if isinstance(node.func, ast.Attribute):
            # A function of a module is no method, but `PRESETS.update` and `sys.path.append` are.
            owners = frozenset(item for item in receiver if not _is_numpy_or_builtin(item))
            if receiver - imported or not receiver or (owners and name in library_calls.MUTATING_METHODS):
                result |= self._call_method(node, owners, name, arguments)
        return result | self._call(node, callee, arguments)

    def call_value(self, node: ast.AST, callee: Value, argument: Value) -> Value:
        """Call `callee` with `argument` as any of its arguments."""
        return self._call(node, callee, Arguments([], {}, argument))

    def call_stored_functions(self, value: Value) -> None:
        """Call the methods and callbacks that `value` refers to, since any use of it may."""
        for function in _select_functions(find_reachable(get_referents(value))):
            # An ordinary method runs only where it is named.
            if not function.is_method or function.is_implicit:
                self._call_function(function.node, function, Arguments([value] * function.is_method, {}))

    def _record_argument_mutations(
        self, name: str, callee: Value, arguments: Arguments, is_discarded: bool
    ) -> Value:
        """Record the arguments that the function `name` writes into, and return those that it returns."""
        positional, output = arguments.positional, arguments.keywords.get("out", IMMUTABLE)
        is_unbound_method = name in library_calls.MUTATING_METHODS and any(map(_is_type_attribute, callee))
        if (name in library_calls.MUTATING_FUNCTIONS or is_unbound_method) and positional:
            self.record_mutation(positional[0])
            add_referents(positional[0], arguments.join())
        elif name == "nan_to_num" and "copy" in arguments.keywords:
            output |= join_values(positional[:1])
        elif any(map(_is_numpy_function, callee)):  # a positional output, as in np.add(a, b, a)
            input_count = library_calls.UFUNC_INPUT_COUNTS.get(name, 1 if is_discarded else len(positional))
            output |= join_values(positional[input_count:][-1:])
        self.record_mutation(get_elements(output))
        return output

    def _evaluate_arguments(self, node: ast.Call) -> Arguments:
        positional, keywords, unpacked, is_unpacked = [], {}, IMMUTABLE, False
        for argument in node.args:
            is_unpacked |= isinstance(argument, ast.Starred)
            if is_unpacked:
                unpacked |= self.evaluate(argument)
            else:
                positional.append(self.evaluate(argument))
        for keyword in node.keywords:
            if keyword.arg:
                keywords[keyword.arg] = self.evaluate(keyword.value)
            else:
                unpacked |= get_elements(self.evaluate(keyword.value))
        return Arguments(positional, keywords, unpacked)

    def _call(self, node: ast.AST, callee: Value, arguments: Arguments) -> Value:
        results = [self._call_function(node, item, arguments) for item in _select_functions(callee)]
        names = sorted(item.qualified_name for item in callee if isinstance(item, ImportedObject))
        results += [self._call_library(node, name, arguments) for name in names]
        if objects := frozenset(item for item in callee if type(item) is HeapObject):
            results.append(self._call_object(node, objects, arguments))
        return join_values(results)

    def _call_object(self, node: ast.AST, callee: Value, arguments: Arguments) -> Value:
        """Call a class of the notebook, or a wrapper such as a `partial` or a bound method."""
        instance = self.allocate(node, callee | arguments.join())
        referents = get_referents(callee)
        results = [instance]
        for function in _select_functions(find_reachable(callee)):
            if function.is_method and (function.is_implicit or function.name.endswith("init__")):
                result = self._call_function(node, function, _prepend(instance, arguments))
                results += [result] * (function.name == "__call__")
            elif not function.is_method and function in referents:
                possible_arguments = Arguments([], {}, (arguments.join() | referents) - {function})
                results.append(self._call_function(node, function, possible_arguments))
        return join_values(results)

    def _call_method(self, node: ast.AST, receiver: Value, name: str, arguments: Arguments) -> Value:
        results = []
        for function in _select_functions(find_reachable(receiver)):
            if _is_callback(function, receiver, name):
                results.append(self._call_function(node, function, arguments))
            elif function.is_method and function.name == name:
                bound = arguments if function.is_static else _prepend(receiver, arguments)
                results.append(self._call_function(node, function, bound))
                if all(item.kind is Kind.CLASS for item in receiver):  # as in `Base.method(self)`
                    results.append(self._call_function(node, function, arguments))
        if name in library_calls.FILE_METHODS:
            self.record_mutation([self.global_state])
        if name in library_calls.MUTATING_METHODS:
            self.record_mutation(receiver)
            stored = get_elements(arguments.join()) if name in ("extend", "update") else arguments.join()
            add_referents(receiver, stored)
        self._call_callbacks(node, arguments, receiver)
        if name in library_calls.ELEMENT_METHODS:
            results += [get_elements(receiver), *arguments.positional[1:]]
        elif name in ("spawn", "jumped"):  # new random generators
            results.append(self.allocate(node, self.allocate(node, kind=Kind.STATEFUL)))
        elif name == "_replace":
            results.append(self.allocate(node, get_elements(receiver) | arguments.join()))
        else:
            results.append(self.allocate_copy(node, receiver))
        return join_values(results)

    def _call_callbacks(self, node: ast.AST, arguments: Arguments, receiver: Value = IMMUTABLE) -> Value:
        """Call the functions that are passed to a library, with anything else that it is given."""
        values = arguments.join() | receiver
        functions = _select_functions(arguments.join())
        data = get_elements(values).difference(functions) if functions else IMMUTABLE
        return join_values(self._call_function(node, item, Arguments([], {}, data)) for item in functions)

    def _call_library(self, node: ast.AST, qualified_name: str, arguments: Arguments) -> Value:
        values = arguments.join()
        if library_calls.mutates_global_state(qualified_name):
            self.record_mutation([self.global_state])
        if library_calls.uses_global_rng(qualified_name):
            self.record_mutation([self._global_rng])
        if qualified_name in library_calls.DYNAMIC_FUNCTIONS:
            self.effects.reads_all_names = True
            self.dynamic_cells.add(self.effects.cell_id)
        elif qualified_name in library_calls.NAMESPACE_FUNCTIONS and not values:
            self.effects.reads_all_names = True
        elif qualified_name == "builtins.super":
            return join_values(binding.value for binding in self.scope.bindings.values())
        call_result = library_calls.get_call_result(qualified_name)
        if call_result is CallResult.IMMUTABLE:
            return IMMUTABLE
        if call_result is CallResult.ARRAY and qualified_name not in library_calls.NUMPY_CALLBACK_FUNCTIONS:
            return self.allocate(node, kind=Kind.ARRAY)
        returned = self._call_callbacks(node, arguments)
        is_replace = qualified_name in library_calls.REPLACE_FUNCTIONS
        if is_replace or call_result in (CallResult.RECORD, CallResult.UNKNOWN):
            # The library may call any method, as `ml.train` does with a subclass of `ml.Method`.
            for function in _select_functions(find_reachable(values)):
                if function.is_method and (not is_replace or function.name.endswith("init__")):
                    self._call_function(node, function, Arguments([get_elements(values)], {}))
        match call_result:
            case CallResult.ARRAY:
                return self.allocate(node, kind=Kind.ARRAY)
            case CallResult.COPY if qualified_name.startswith("copy."):
                is_stateful = any(item.kind is Kind.STATEFUL for item in find_reachable(values))
                referents = get_referents(values)
                if qualified_name == "copy.deepcopy":
                    referents = frozenset(_select_functions(find_reachable(values)))
                return self.allocate(node, referents, Kind.STATEFUL if is_stateful else Kind.PLAIN)
            case CallResult.COPY:
                return self.allocate(node, get_elements(values))
            case CallResult.ELEMENT:
                return get_elements(values) | self.allocate(node, kind=Kind.ARRAY)
            case CallResult.RECORD:
                return self.allocate(
                    node, frozenset(item for item in values if item.kind is not Kind.STATEFUL)
                )
            case CallResult.WRAPPER:
                return self.allocate(node, values | get_referents(values) | returned)
            case CallResult.UNKNOWN:
                self.record_mutation(values)
                add_referents(join_values(arguments.positional[:1]), values)
        return self.allocate(node, values | get_referents(values) | returned, Kind.STATEFUL)

    def _call_function(self, site: ast.AST, function: Function, arguments: Arguments) -> Value:
        key = (site, function, *arguments.positional, *arguments.keywords.items(), arguments.unpacked)
        if key in self.call_results:
            return self.call_results[key]
        if self._active_functions.count(function) > 1:  # one recursive call covers permuted arguments
            return arguments.join()
        self.call_results[key] = arguments.join()  # for a recursive call with the same arguments
        scope, node = Scope(function.scope, function.node), function.node
        self._active_functions.append(function)
        previous_site, self.call_site = self.call_site, site
        try:
            with self.enter_scope(scope):
                self._bind_parameters(function, arguments)
                if isinstance(node, ast.Lambda):
                    scope.result = self.evaluate(node.body)
                else:
                    self.evaluate_all(node.body)
        finally:
            self._active_functions.pop()
            self.call_site = previous_site
        for closure in scope.closures:
            captured = [binding.value for name, binding in scope.bindings.items() if name in closure.names]
            closure.referents |= join_values(captured) - {closure}
        result = scope.result
        if function.is_generator and not isinstance(node, ast.Lambda):
            result = self.allocate(site, result | arguments.join() | {function}, Kind.STATEFUL)
        self.call_results[key] = result
        return result

    def _bind_parameters(self, function: Function, arguments: Arguments) -> None:
        parameters = function.node.args
        names = [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)]
        given = dict(zip(names, arguments.positional, strict=False)) | arguments.keywords
        for name in (*names, *(parameter.arg for parameter in parameters.kwonlyargs)):
            self.bind_name(name, given.get(name, function.defaults.get(name, IMMUTABLE) | arguments.unpacked))
        for variadic in filter(None, (parameters.vararg, parameters.kwarg)):
            self.bind_name(variadic.arg, self.allocate(variadic, arguments.join()))


def _prepend(receiver: Value, arguments: Arguments) -> Arguments:
    return arguments._replace(positional=[receiver, *arguments.positional])


def _select_functions(value: Value) -> list[Function]:
    """Return the functions among `value`, in a reproducible order."""
    functions = (item for item in value if isinstance(item, Function))
    return sorted(functions, key=lambda function: function.index)


def _is_callback(function: Function, receiver: Value, name: str) -> bool:
    """Whether the attribute `name` of `receiver` may hold `function`, which is not a method."""
    is_builtin_method = any(hasattr(type_, name) for type_ in (dict, list, set))
    is_stored = function in get_referents(receiver)
    return is_stored and not (function.is_method or function.is_generator or is_builtin_method)


def _is_numpy_or_builtin(item: HeapObject) -> bool:
    return isinstance(item, ImportedObject) and item.qualified_name.startswith(("numpy", "builtins"))


def _is_type_attribute(item: HeapObject) -> bool:
    return isinstance(item, ImportedObject) and item.qualified_name.startswith(("builtins", "numpy.ndarray"))


def _is_numpy_function(item: HeapObject) -> bool:
    return isinstance(item, ImportedObject) and item.qualified_name.startswith("numpy.")
