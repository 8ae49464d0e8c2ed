// Writes the archives that worker.js unpacks. It runs pack.py in Pyodide, whose own Python must write the bytecode.
//   node pack.mjs runtime NUMPY_WHEEL OUTPUT_DIRECTORY      the standard library and NumPy
//   node pack.mjs library SOURCE_DIRECTORY OUTPUT_DIRECTORY  mazelib
import { readFileSync, writeFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { loadPyodide } from "pyodide";

// The job ends before the optimising compiler would recover its CPU cost.
setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");

const [command, inputPath, outputDirectory] = process.argv.slice(2);
const pyodide = await loadPyodide({ env: { PYTHONHASHSEED: "0" } });
const mountDirectory = (name, directory) => pyodide.mountNodeFS(`/${name}`, directory);
mountDirectory("scripts", import.meta.dirname);
mountDirectory("output", outputDirectory);
const runScript = (call) => pyodide.runPython(`${readFileSync(new URL("pack.py", import.meta.url))}\n${call}`);

if (command === "runtime") {
  pyodide.unpackArchive(new Uint8Array(readFileSync(inputPath)), "zip", { extractDir: pyodide._api.sitepackages });
  runScript("pack_runtime()");
  // The site has none of the packages that the lock file lists.
  writeFileSync(`${outputDirectory}/pyodide-lock.json`, JSON.stringify({ info: pyodide.lockfile.info, packages: {} }));
} else {
  mountDirectory("input", inputPath);
  runScript("pack_library()");
}
