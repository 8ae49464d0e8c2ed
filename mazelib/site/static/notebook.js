// <maze-notebook>: a chapter's cells as data, with the reader's edits applied. It runs them for <maze-cell>, and
// shows the summary of edits under the title. The markup and its messages come from notebook.html.
customElements.define("maze-notebook", class extends MazeStoreView {
  runner = new MazeCodeRunner();
  views = new Map(); // each <maze-cell> by id; a local or hidden cell has none
  results = new Map(); // by id, { digest, sources } of the cell's last successful execution

  connectedCallback() {
    this.chapter = this.getAttribute("name");
    const cells = JSON.parse(this.querySelector("script").textContent);
    this.cells = new Map(cells.map((cell) => [cell.id, cell]));
    this.originalSources = new Map(cells.map(({ id, source }) => [id, source]));
    this.graph = new MazeCellGraph(cells);
    this.connectStore(); // before the cells do, so that `sources` is current when they render
  }

  getRecordName(id) {
    return `${this.chapter}/${id}`;
  }

  render() {
    this.edits = new Map();
    this.unappliedEdits = new Map();
    this.unanalysedEdits = new Map();
    const removedEdits = [];
    for (const { name, chapter, id, record } of MazeStore.listCellRecords()) {
      const cell = this.cells.get(id), status = MazeSavedEdit.getStatus(record, cell), { code, dependents = [], analysed } = record;
      if (chapter !== this.chapter || code === null || code === cell?.source) continue;
      (status === "applied" ? this.edits : this.unappliedEdits).set(id, code);
      if (status === "removed") removedEdits.push({ name, status, code, title: `${id}:`, actions: ["archiveEdit"] });
      if (status !== "applied") continue;
      this.graph.addDependents(id, dependents);
      if (!analysed) this.unanalysedEdits.set(id, code);
    }
    this.sources = new Map([...this.originalSources, ...this.edits]);
    this.graph.estimateDependents(this.unanalysedEdits);

    const summary = this.querySelector(".maze-edit-summary");
    summary.hidden = !this.edits.size && !this.unappliedEdits.size;
    const editedIds = [...this.cells.keys()].filter((id) => this.edits.has(id) || this.unappliedEdits.has(id));
    this.renderCellLinks(summary.firstElementChild, "editedCells", editedIds);
    MazeSavedEdit.renderList(this.querySelector(".maze-saved-edits"), removedEdits);
  }

  // The ids of the cell `id` and its dependencies whose code is no longer as in `sources`.
  findChangedCells(id, sources = this.originalSources) {
    return this.graph.findChangedCells(id, sources, this.sources);
  }

  // As findChangedCells(), plus the dependencies whose unchanged code has since given another result than in
  // `results`, as unseeded code does. A result without a digest cannot be compared.
  findOutdatingCells(id, sources, results) {
    const changedIds = this.findChangedCells(id, sources);
    if (changedIds.length || !results) return changedIds;
    return this.graph.findClosure(id).slice(0, -1).filter((each) => {
      const previous = results.get(each), latest = this.results.get(each);
      return previous?.digest && latest.digest && previous.digest !== latest.digest && !this.findChangedCells(each, latest.sources).length;
    });
  }

  // Fill `element` with a message whose field {cells} links to the cells `ids`, or empty it if there are none.
  renderCellLinks(element, messageKey, ids) {
    const links = ids.map((id) => this.cells.get(id)).filter((cell) => cell.number).map(({ id, number }) => (
      Object.assign(document.createElement("a"), { href: `#cell-${id}`, textContent: this.formatMessage(this.dataset.cell, { number }) })
    ));
    const [before, after] = this.dataset[messageKey].split("{cells}"), fragment = new DocumentFragment();
    if (links.length) fragment.append(before, ...links.flatMap((link) => [", ", link]).slice(1), after);
    if (fragment.textContent !== element.textContent) element.replaceChildren(fragment);
  }

  // Run the cell of the view `target` after those that it depends on, with the code as it is now.
  // Resolves to MazeCodeRunner's result, plus `failedId` if a cell raised an exception.
  async runCell(target) {
    const { sources } = this, cells = [...sources].map(([id, source]) => ({ id, source }));
    let activeView, failedId;
    const handleItem = ({ dependencies, cell: id, state, digest, output, progress }) => {
      if (dependencies) return this.recordDependencies(dependencies, sources);
      if (!this.cells.has(id)) return;
      const view = this.views.get(id);
      if (state === "busy") {
        activeView = view;
        view?.beginExecution(sources);
        if (view && view !== target) target.showStatus("runningDependency", view.cell.number);
        else target.showStatus("running");
      } else if (state === "done" || state === "error") {
        if (state === "error") failedId = id;
        else this.results.set(id, { digest, sources });
        view?.endExecution(state);
        activeView = undefined;
      } else if (output && view) {
        view.appendOutput(output);
      } else if (output?.type === "error") { // a local or hidden cell has no output area of its own
        target.beginExecution(sources);
        target.appendOutput(output);
        target.endExecution("error");
      } else if (progress !== undefined) {
        for (const each of [view, target]) each?.showProgress(progress);
      }
    };
    const onStatus = (messageKey) => target.showStatus(messageKey);
    const result = await this.runner.run("cell", { cells, target: target.cell.id }, { onStatus, onItem: handleItem });
    activeView?.endExecution("idle");
    for (const view of this.views.values()) view.render(); // a new result may have outdated its output
    return { ...result, failedId };
  }

  // Add the edges that Python found in `sources`, and store each edit's with it for the next page load.
  recordDependencies(dependencies, sources) {
    const ids = [...this.cells.keys()];
    for (const id of ids) {
      const dependents = ids.filter((other) => Array.isArray(dependencies[other]) && dependencies[other].includes(id));
      this.graph.addDependents(id, dependents);
      const name = this.getRecordName(id), isCurrentEdit = this.edits.get(id) === sources.get(id);
      const isStored = !this.unanalysedEdits.has(id) && String(dependents) === MazeStore.get(name).dependents?.join();
      if (isCurrentEdit && !isStored) MazeStore.update(name, { dependents, analysed: true });
    }
  }

  archiveEdit(button) {
    MazeStore.replaceDraft(button.value, null);
  }

  async download() {
    const status = this.querySelector(".maze-download-status"), { edits, unappliedEdits } = this;
    status.textContent = location.protocol === "file:" ? this.dataset.downloadFile : "";
    if (status.textContent) return;
    // The estimate can miss a dependent, and a file cannot be marked later, so an unanalysed edit outdates all below it.
    const ids = [...this.cells.keys()], unanalysedIndex = ids.findIndex((id) => this.unanalysedEdits.has(id));
    const outdatedIds = ids.filter((id, index) => (unanalysedIndex >= 0 && index > unanalysedIndex) || this.findChangedCells(id).length);
    try {
      await MazeNotebookFile.download(this.dataset.url, `${this.chapter}.ipynb`, { edits, outdatedIds, unappliedEdits });
    } catch (error) {
      status.textContent = this.formatMessage(this.dataset.downloadFailed, { detail: error.message });
    }
  }
});
