"""Python in the browser runs this module first, before Pyodide's own. `pack.py` adds it to the archive."""

import gc
import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


class DeferredModuleFinder:
    """Downloads the rest of the standard library and NumPy when a module of it is first imported."""

    def __init__(self) -> None:
        with open(os.path.join(os.path.dirname(__file__), "deferred.txt"), encoding="utf-8") as file:
            self.module_names = set(file.read().split())

    def find_spec(self, name: str, path: list[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name not in self.module_names:
            return None
        import zlib

        vendor_files = importlib.import_module("vendor_files")  # registered by worker.js
        try:
            archive = vendor_files.read_bytes("deferred.tgz").to_bytes()
        except Exception as error:  # a JavaScript error
            raise ImportError(f"{name} could not be downloaded: {error}", name=name) from None
        vendor_files.extract_tar(zlib.decompress(archive, wbits=31))
        self.module_names.clear()
        sys.path_importer_cache.clear()
        return PathFinder.find_spec(name, path)


sys.meta_path.append(DeferredModuleFinder())  # type: ignore[arg-type]
gc.disable()  # imports create almost no garbage; worker.js enables it after them
