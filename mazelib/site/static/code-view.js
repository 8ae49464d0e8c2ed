// The base class of exercises and cells: a stored draft with an editor and a status line.
// A subclass sets `name`, the key of its record, and `messages`, and defines run() and saveDraft().
globalThis.MazeCodeView = class extends MazeStoreView {
  getElement(name) {
    return this.querySelector(`.maze-${name}`);
  }

  getButton(action) {
    return this.querySelector(`[data-action=${action}]`);
  }

  createEditor(parent, options) {
    return new MazeCodeEditor(parent, {
      onEdit: (code) => this.saveDraft(code),
      onRun: () => this.run(),
      onLoad: (isLoaded) => {
        if (!isLoaded) this.showStatus("editor");
        else if (this.statusKey === "editor") this.showStatus("");
      },
      ...options,
    });
  }

  showStatus(messageKey, detail) {
    const status = this.getElement("run-status");
    const text = messageKey ? this.formatMessage(this.messages[messageKey], { detail }) : "";
    if (status.textContent !== text) status.textContent = text; // screen readers announce every assignment
    this.statusKey = messageKey;
  }

  // `changes` are further fields of the record.
  restoreDraft(changes) {
    MazeStore.restoreDraft(this.name, changes);
    this.showStatus("restored");
    if (this.getButton("restore").hidden) this.getButton("reset").focus();
  }
};
