"""Run Python in a page of the built site, for the browser tests and the benchmarks."""

import json
from typing import Any

from playwright.sync_api import Page

RUN_CELL_JS = """async (source) => {
  const outputs = [], cells = [{ id: "script", source }];
  const collectOutput = ({ output }) => output && outputs.push(output);
  await MazeRuntime.forLabs.run("cell", { cells, target: "script" }, collectOutput);
  return outputs;
}"""


def run_python(page: Page, source: str) -> Any:
    """Run `source` in the labs' worker, and return the JSON that it prints."""
    outputs = page.evaluate(RUN_CELL_JS, source)
    text = "".join(output["text"] for output in outputs)
    if any(output["type"] == "error" for output in outputs):
        raise RuntimeError(text)
    return json.loads(text)
