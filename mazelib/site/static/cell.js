// <maze-cell>, and <maze-local-cell> for a cell that the browser cannot run. Each wraps MyST-NB's markup and
// cell-toolbar.html. <maze-notebook> holds their code, their messages and the rest of their markup.
(() => {
  class CellView extends MazeCodeView {
    connectedCallback() {
      this.notebook = document.querySelector("maze-notebook");
      this.messages = this.notebook.dataset;
      this.cell = this.notebook.cells.get(this.getAttribute("name"));
      this.name = this.notebook.getRecordName(this.cell.id);
      this.storedOutput = this.querySelector(".cell_output");
      const [notes, warnings] = this.notebook.querySelector(".maze-cell-notes").content.cloneNode(true).children;
      this.initialize?.();
      this.getElement("toolbar").after(notes);
      this.querySelector(".cell").append(warnings);
      this.connectStore();
    }

    get showsSaveError() {
      return MazeStore.get(this.name).saved > 0;
    }

    render() {
      const record = MazeStore.get(this.name), status = MazeSavedEdit.getStatus(record, this.cell);
      const actions = status === "changed" ? ["applyEdit", "archiveEdit"] : ["archiveEdit"];
      const edits = this.notebook.unappliedEdits.has(this.cell.id) ? [{ name: this.name, status, code: record.code, actions }] : [];
      MazeSavedEdit.renderList(this.getElement("saved-edits"), edits);
      this.renderEditNote(this.storedOutput ? this.notebook.originalSources : undefined);
    }

    // Name the cells that have outdated an output computed from `outputSources` and `outputResults`, or else the
    // edits that Run would use.
    renderEditNote(outputSources, outputResults) {
      const { notebook, cell: { id, requirement } } = this, note = this.getElement("edit-note");
      const changedIds = outputSources ? notebook.findOutdatingCells(id, outputSources, outputResults) : [];
      this.toggleAttribute("data-outdated", changedIds.length > 0);
      if (changedIds.length || requirement) notebook.renderCellLinks(note, "outdated", changedIds);
      else notebook.renderCellLinks(note, "usesEdits", notebook.findChangedCells(id).filter((each) => each !== id));
      note.hidden = !note.textContent;
    }

    archiveEdit() {
      MazeStore.replaceDraft(this.name, null);
      this.getButton("run")?.focus();
    }
  }

  customElements.define("maze-local-cell", class extends CellView {});

  customElements.define("maze-cell", class extends CellView {
    #isRequested = false; // from Run until its job ends
    #execution; // { sources, results, output } while Python runs this cell, on request or as a dependency
    #live; // the execution whose output is shown in place of the stored one
    #lastState = "idle";
    #shownCode;
    #cancelDrawing; // ends the wait for charts, whose libraries may still be downloading

    initialize() {
      this.notebook.views.set(this.cell.id, this);
      this.listing = this.querySelector(".cell_input pre");
      this.originalNodes = [...this.listing.childNodes];
      this.#shownCode = this.cell.source;
      this.liveOutput = Object.assign(document.createElement("div"), { className: "cell_output maze-output", hidden: true });
      this.querySelector(".cell").append(this.liveOutput);
      this.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" || !event.shiftKey || event.target.closest("a")) return;
        event.preventDefault();
        this.run();
      });
    }

    get code() {
      return this.notebook.sources.get(this.cell.id);
    }

    // The fields that tie a draft to this version of the cell. It may have new dependents until it runs.
    get draftFields() {
      return { digest: this.cell.digest, language: document.documentElement.lang, analysed: false };
    }

    render() {
      const { earlier, language = document.documentElement.lang } = MazeStore.get(this.name);
      const isEdited = this.code !== this.cell.source, badge = this.getElement("edited");
      if (this.code !== this.#shownCode) {
        // The listing follows the editor even while hidden: the copy button and printing use it.
        this.listing.replaceChildren(...(isEdited ? [this.code] : this.originalNodes));
        if (this.editor) this.editor.code = this.code;
        if (isEdited) this.#expandSource(); // an imported edit must not stay out of sight
        this.#shownCode = this.code;
      }
      this.toggleAttribute("data-edited", isEdited);
      badge.textContent = this.messages[language === document.documentElement.lang ? "edited" : "editedInOtherLanguage"];
      badge.hidden = !isEdited;
      this.#showButton("reset", isEdited);
      this.getButton("restore").hidden = !earlier.length;
      this.#discardObsoleteOutput();
      super.render();
      const isBusy = this.#isRequested || Boolean(this.#execution);
      this.dataset.state = isBusy ? "busy" : this.#lastState;
      this.getButton("run").ariaDisabled = isBusy; // a disabled button would drop the keyboard's focus
      this.#showButton("stop", isBusy);
      if (!isBusy) this.showProgress(null);
    }

    renderEditNote(storedSources) {
      super.renderEditNote(this.#live ? (this.liveOutput.hidden ? undefined : this.#live.sources) : storedSources, this.#live?.results);
    }

    #showButton(action, isVisible) {
      const button = this.getButton(action);
      if (!isVisible && button === document.activeElement) this.getButton("run").focus({ preventScroll: true });
      button.hidden = !isVisible;
    }

    #expandSource() {
      const details = this.listing.closest("details");
      if (details) details.open = true;
    }

    // Once the edits behind a live output are undone, the stored output is the right one again.
    #discardObsoleteOutput() {
      const { notebook, cell: { id } } = this;
      if (!this.#live || this.#execution || this.#isRequested || notebook.findChangedCells(id).length) return;
      if (!notebook.findChangedCells(id, this.#live.sources).length) return;
      [this.#live, this.#lastState] = [undefined, "idle"];
      this.liveOutput.replaceChildren();
      this.liveOutput.hidden = true;
      if (this.storedOutput) this.storedOutput.hidden = false;
      this.showStatus("");
    }

    edit() {
      this.#expandSource();
      if (!this.editor) {
        const parent = Object.assign(document.createElement("div"), { className: "maze-code" });
        const keys = Object.assign(this.getElement("keys"), { id: `keys-${this.id}`, hidden: false });
        this.listing.before(parent);
        const label = this.formatMessage(this.messages.codeLabel, this.cell);
        this.editor = this.createEditor(parent, { code: this.code, label, describedBy: keys.id });
      }
      this.editor.focus();
    }

    saveDraft(code) {
      const draft = code === this.cell.source ? null : code;
      if (this.notebook.unappliedEdits.has(this.cell.id)) MazeStore.replaceDraft(this.name, draft, this.draftFields);
      else MazeStore.update(this.name, { ...this.draftFields, code: draft, saved: Date.now() });
      if (this.dataset.state !== "busy" && this.statusKey !== "editor") this.showStatus("");
    }

    reset() {
      MazeStore.replaceDraft(this.name, null, { ...this.draftFields, dependents: undefined });
      this.showStatus("reset");
    }

    restore() {
      this.restoreDraft(this.draftFields);
    }

    applyEdit() {
      MazeStore.update(this.name, { ...this.draftFields, saved: Date.now() });
      this.getButton("run").focus();
    }

    stop() {
      this.notebook.runner.stop();
      this.#cancelDrawing?.();
    }

    async run() {
      if (this.dataset.state === "busy") return;
      this.#isRequested = true;
      this.render();
      const { outcome, detail, failedId } = await this.notebook.runCell(this);
      const { promise: cancellation, resolve } = Promise.withResolvers();
      this.#cancelDrawing = resolve;
      const drawError = outcome === "finished" && await Promise.race([this.#live?.output.waitUntilDrawn(), cancellation]);
      this.#isRequested = false;
      const hasSucceeded = outcome === "finished" && !failedId && !drawError;
      this.#lastState = outcome === "stopped" ? "idle" : hasSucceeded ? "done" : "error";
      if (outcome !== "finished" || hasSucceeded) this.showStatus(outcome, detail);
      else if (!failedId) this.showStatus("undrawn", drawError.message);
      else if (failedId === this.cell.id || !this.notebook.cells.get(failedId).number) this.showStatus("raised");
      else this.notebook.renderCellLinks(this.getElement("run-status"), "blocked", [failedId]);
      this.render();
    }

    beginExecution(sources) {
      this.#execution = { sources, results: new Map(this.notebook.results) };
      if (!this.#isRequested) this.showStatus("");
      this.render();
    }

    // The previous output stays until there is a new one, so that the page does not jump.
    appendOutput(output) {
      if (!this.#execution) return;
      const isFirstOutput = this.#live !== this.#execution;
      if (isFirstOutput) this.#replaceOutput();
      this.#live.output.append(output);
      if (isFirstOutput) this.render();
    }

    // `state` is "done", "error", or "idle" if the execution was interrupted.
    async endExecution(state) {
      const execution = this.#execution;
      if (!execution) return;
      if (state !== "idle" && this.#live !== execution) this.#replaceOutput();
      [this.#execution, this.#lastState] = [undefined, state];
      if (state === "idle" && !this.#isRequested) this.showStatus("stopped");
      this.render();
      const drawError = await execution.output?.waitUntilDrawn();
      if (!drawError || this.#live !== execution || this.dataset.state === "busy") return;
      this.#lastState = "error";
      this.showStatus("undrawn", drawError.message);
      this.render();
    }

    #replaceOutput() {
      const { notebook, messages } = this, { sources } = this.#live = this.#execution;
      // The stored figure's alt text describes the result of the original code only.
      const isOriginal = !notebook.graph.findChangedCells(this.cell.id, notebook.originalSources, sources).length;
      const altText = isOriginal && this.storedOutput?.querySelector("img")?.alt;
      const describeChart = (titles) => altText || this.formatMessage(messages.chart, { titles: titles.join("; ") });
      this.#live.output = new MazeOutput(this.liveOutput, messages, describeChart);
      if (this.storedOutput) this.storedOutput.hidden = true;
    }

    showProgress(fraction) {
      const bar = this.querySelector("progress");
      bar.hidden = !Number.isFinite(fraction);
      if (!bar.hidden) bar.value = fraction;
    }
  });
})();
