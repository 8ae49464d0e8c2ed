// Writes the reader's edits into a chapter's .ipynb file.
globalThis.MazeNotebookFile = class {
  // Return a copy of `notebook` with `edits`, a Map from cell id to code, and no outputs in the cells `outdatedIds`.
  // Each of `unappliedEdits`, also such a Map, becomes a raw cell, which Jupyter shows and does not run: after the
  // cell with its id, or else at the end.
  static applyEdits(notebook, { edits, outdatedIds, unappliedEdits }) {
    const cells = notebook.cells.map((cell) => ({
      ...cell,
      ...(edits.has(cell.id) && { source: edits.get(cell.id) }),
      ...(outdatedIds.includes(cell.id) && { outputs: [], execution_count: null }),
    }));
    for (const [number, [id, source]] of [...unappliedEdits].entries()) {
      const index = cells.findIndex((cell) => cell.id === id) + 1 || cells.length;
      cells.splice(index, 0, { cell_type: "raw", id: `unapplied-edit-${number}`, metadata: {}, source });
    }
    return { ...notebook, cells };
  }

  // Fetch the notebook at `url`, and save it as `filename` with the `changes` that applyEdits() takes.
  static async download(url, filename, changes) {
    const response = await fetch(url, { cache: "no-cache" });
    if (!response.ok) throw new Error(`${filename} gave HTTP ${response.status}`);
    MazeStore.downloadJson(filename, this.applyEdits(await response.json(), changes), "application/x-ipynb+json");
  }
};
