// <maze-progress>: what is solved in each chapter, the edited cells, and export and import.
// Its markup comes from progress.html.
customElements.define("maze-progress", class extends MazeStoreView {
  connectedCallback() {
    for (const element of this.querySelectorAll(".maze-live, progress")) element.hidden = false;
    this.fileInput = this.querySelector("input");
    this.fileInput.onchange = () => this.importFile(this.fileInput.files[0]);
    this.cellIndex = JSON.parse(this.querySelector("script").textContent);
    MazeStore.requestPersistence();
    this.connectStore();
  }

  render() {
    for (const item of this.querySelectorAll("li")) {
      const { code, solved } = MazeStore.get(item.dataset.name);
      item.dataset.status = solved ? "solved" : code === null ? "" : "started";
      item.querySelector("span").textContent = this.dataset[item.dataset.status] ?? "";
    }
    const renderCount = (scope, label) => {
      const solved = scope.querySelectorAll("[data-status=solved]").length;
      label.textContent = this.formatMessage(this.dataset.count, { solved, total: scope.querySelectorAll("li").length });
      return solved;
    };
    renderCount(this, this.querySelector(".maze-total"));
    for (const chapter of this.querySelectorAll(".maze-chapter")) {
      chapter.querySelector("progress").value = renderCount(chapter, chapter.querySelector(".maze-count"));
    }
    this.renderEditedCells();
  }

  renderEditedCells() {
    const section = this.querySelector(".maze-edited-cells");
    const edits = MazeStore.listCellRecords().flatMap(({ name, chapter: chapterName, id, record }) => {
      const { code, earlier } = record;
      if (code === null && !earlier.length) return [];
      const chapter = this.cellIndex.find((each) => each.name === chapterName);
      const cell = chapter?.cells.find((each) => each.id === id && each.number);
      const status = chapter || code === null ? MazeSavedEdit.getStatus(record, cell) : "chapterRemoved";
      const title = `${chapter?.title ?? chapterName}, ${cell ? this.formatMessage(section.dataset.cell, cell) : id}.`;
      const sortKey = `${chapterName}/${String(cell?.number ?? id).padStart(4, "0")}`;
      return { name, status, code, earlier, title, sortKey, url: cell && `${chapter.url}#cell-${id}` };
    });
    section.hidden = !edits.length;
    MazeSavedEdit.renderList(section.querySelector(".maze-saved-edits"), edits.sort((a, b) => a.sortKey.localeCompare(b.sortKey)));
  }

  import() {
    this.fileInput.click();
  }

  async importFile(file) {
    if (!file) return;
    const report = this.querySelector(".maze-report");
    const appendMessage = (messageKey, fields) => {
      report.appendChild(document.createElement("p")).textContent = this.formatMessage(report.dataset[messageKey], fields);
    };
    report.replaceChildren();
    const derivationNames = new Set([...this.querySelectorAll("li[data-derivation]")].map((item) => item.dataset.name));
    const summary = await MazeStore.importFile(file, derivationNames);
    this.fileInput.value = ""; // or the same file could not be chosen again
    if (summary.error) return appendMessage(summary.error);
    if (MazeStore.hasSaveError) return appendMessage("unsaved");
    appendMessage("imported", summary);
    if (summary.cellCount) appendMessage("importedCells", summary);
    for (const kind of ["kept", "replaced"]) if (summary[kind].length) appendMessage(kind, { names: summary[kind].join(", ") });
  }
});
