"""The browser's backend: kernels that the site's build compiles to WebAssembly, and Pyodide calls.

Numba generates a kernel's LLVM IR, and llvmlite retargets it to wasm32. The module is not linked. It imports
Pyodide's memory, libm and C API, so it reads Python's arguments and updates NumPy's arrays in place.
"""

import functools
import hashlib
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

MODULE_DIRECTORY = Path(__file__).with_name("compiled")  # exists only in the browser's copy of the library
TRIPLE = "wasm32-unknown-emscripten"

# For each scalar type: its LLVM type, the C API's functions that unbox and box it, and its C type in those.
_SCALARS = {
    "bool": ("i8", "PyObject_IsTrue", "PyBool_FromLong", "i32"),
    "int": ("i64", "PyLong_AsLongLong", "PyLong_FromLongLong", "i64"),
    "float": ("double", "PyFloat_AsDouble", "PyFloat_FromDouble", "double"),
}
_DATA_OFFSET, _SHAPE_OFFSET, _STRIDES_OFFSET = 8, 16, 20  # in NumPy's PyArrayObject, on wasm32


def get_module_name(function: Callable[..., Any], arguments: tuple[Any, ...]) -> str:
    """Return the file name of the module that runs `function` on arguments of these types."""
    return f"{function.__name__}-{_hash_type(_get_type(arguments))}.wasm"


def load_function(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[..., Any] | None:
    """Return `function` compiled for the types of `arguments`, or None if the site has no such module.

    The result does not check types again: call it only with arguments of the same types.
    """
    return _instantiate_module(get_module_name(function, arguments))


def compile_module(dispatcher: Any, arguments: tuple[Any, ...]) -> bytes:
    """Compile a Numba `dispatcher` for the types of `arguments`, and return the WebAssembly module.

    Run this with NUMBA_OPT=0, so that the IR has not been optimised for the host's pointers and vectors.
    """
    import numba
    from llvmlite import binding as llvm

    signature = tuple(map(numba.typeof, arguments))
    dispatcher.compile(signature)
    overload = dispatcher.overloads[signature]
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine(opt=3, codemodel="default")

    result_types = [re.sub(r"\d+", "", str(t)) for t in getattr(overload.signature.return_type, "types", ())]
    source = re.sub(r'"target-(cpu|features)"="[^"]*"', "", dispatcher.inspect_llvm(signature))
    entry = _generate_entry(overload.fndesc.mangled_name, arguments, result_types)
    module = llvm.parse_assembly(source + entry)
    module.triple, module.data_layout = TRIPLE, str(machine.target_data)
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name != "entry" and not symbol.is_declaration:
            symbol.linkage = "internal"
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)

    code: bytes = machine.emit_object(module)
    if any(section.name() == b"DATA" for section in llvm.ObjectFileRef.from_data(code).sections()):
        raise ValueError(f"{dispatcher.__name__} has static data, which would overwrite Pyodide's memory")
    return code


def _get_type(value: Any) -> Any:
    """Return a scalar's type name, an array's layout, or a tuple of the types of a tuple's items."""
    if isinstance(value, np.ndarray):
        dtype = value.dtype
        return dtype.kind, dtype.itemsize, value.ndim, dtype.isnative and value.flags.carray
    if isinstance(value, tuple):
        return tuple([_get_type(item) for item in value])
    return "float" if isinstance(value, float) else type(value).__name__


@functools.cache
def _hash_type(description: Any) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()[:8]


@functools.cache
def _instantiate_module(name: str) -> Callable[..., Any] | None:
    if not (path := MODULE_DIRECTORY / name).exists():
        return None
    import js
    import pyodide_js
    from pyodide.ffi import to_js

    module, runtime = js.WebAssembly.Module.new(to_js(path.read_bytes())), pyodide_js._module
    symbols = {
        item.name: runtime.memory if item.kind == "memory" else getattr(runtime, f"_{item.name}")
        for item in js.WebAssembly.Module.imports(module)
    }
    entry = js.WebAssembly.Instance.new(module, to_js({"env": symbols})).exports.entry

    def call_entry(*arguments: Any) -> list[Any]:
        results: list[Any] = []
        if status := entry(id(arguments), id(results)):
            raise RuntimeError(f"the kernel {name} failed with status {status}")
        return results

    return call_entry


def _generate_entry(callee: str, arguments: tuple[Any, ...], result_types: list[str]) -> str:
    """Return the IR of `entry(tuple, list)`, which unboxes the arguments and appends the results."""
    lines: list[str] = []
    registers = (f"%r{index}" for index in itertools.count())

    def emit(instruction: str) -> str:
        lines.append(f"{(register := next(registers))} = {instruction}")
        return register

    def load(llvm_type: str, pointer: str, offset: int) -> str:
        return emit(f"load {llvm_type}, ptr {emit(f'getelementptr i8, ptr {pointer}, i32 {offset}')}")

    def unbox(pointer: str, value: Any) -> Iterator[str]:
        """Yield Numba's flattened arguments for the Python object at `pointer`, which is typed as `value`."""
        if isinstance(value, tuple):
            for index, item in enumerate(value):
                yield from unbox(emit(f"call ptr @PyTuple_GetItem(ptr {pointer}, i32 {index})"), item)
        elif isinstance(value, np.ndarray):
            shape, strides = (
                [emit(f"sext i32 {load('i32', vector, 4 * axis)} to i64") for axis in range(value.ndim)]
                for vector in (load("ptr", pointer, _SHAPE_OFFSET), load("ptr", pointer, _STRIDES_OFFSET))
            )
            size = functools.reduce(lambda a, b: emit(f"mul i64 {a}, {b}"), shape)
            yield from ("ptr null", "ptr null", f"i64 {size}", f"i64 {value.itemsize}")
            yield f"ptr {load('ptr', pointer, _DATA_OFFSET)}"
            yield from (f"i64 {length}" for length in shape + strides)
        else:
            llvm_type, unbox_function, _, c_type = _SCALARS[_get_type(value)]
            scalar = emit(f"call {c_type} @{unbox_function}(ptr {pointer})")
            yield f"{llvm_type} {scalar if c_type == llvm_type else emit(f'trunc i32 {scalar} to i8')}"

    results, exception = emit(f"alloca [{len(result_types) + 1} x i64]"), emit("alloca ptr")
    operands = ", ".join([f"ptr {results}", f"ptr {exception}", *unbox("%arguments", arguments)])
    status = emit(f'call i32 @"{callee}"({operands})')
    for index, result_type in enumerate(result_types):
        llvm_type, _, box_function, c_type = _SCALARS[result_type]
        scalar = load(llvm_type, results, 8 * index)
        scalar = scalar if c_type == llvm_type else emit(f"zext i8 {scalar} to i32")
        item = emit(f"call ptr @{box_function}({c_type} {scalar})")
        emit(f"call i32 @PyList_Append(ptr %results, ptr {item})")
        lines.append(f"call void @Py_DecRef(ptr {item})")
    return "\n".join(
        [
            'define i32 @entry(ptr %arguments, ptr %results) "wasm-export-name"="entry" {',
            *lines,
            f"ret i32 {status} }}",
            "declare ptr @PyTuple_GetItem(ptr, i32)",
            "declare i32 @PyList_Append(ptr, ptr)",
            "declare void @Py_DecRef(ptr)",
            *(f"declare {c} @{a}(ptr) declare ptr @{b}({c})" for _, a, b, c in _SCALARS.values()),
        ]
    )
