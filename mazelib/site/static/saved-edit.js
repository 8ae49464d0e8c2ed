// Shows stored edits of cells as text, on the progress page and wherever a chapter cannot apply one.
// The markup and its messages come from saved-edit.html.
globalThis.MazeSavedEdit = class {
  static #renderedJson = new WeakMap();

  // How the stored `record` relates to `cell`, which is undefined if the chapter has none with its id.
  static getStatus(record, cell) {
    if (record.code === null) return "original";
    if (!cell?.number) return "removed";
    if (cell.requirement) return "local";
    return record.digest === cell.digest ? "applied" : "changed";
  }

  // Fill `container` with `edits`: [{ name, status, code, title, earlier, url, actions }]. The last four are optional.
  static renderList(container, edits) {
    const json = JSON.stringify(edits);
    if (json === this.#renderedJson.get(container)) return; // keeps the focus and the open items
    this.#renderedJson.set(container, json);
    container.replaceChildren(...edits.map((edit) => this.#createItem(edit)));
  }

  static #createItem({ name, status, code, title = "", earlier = [], url, actions = [] }) {
    const template = document.querySelector(".maze-saved-edit-template");
    const item = template.content.firstElementChild.cloneNode(true);
    Object.assign(item.dataset, { name, status });
    item.querySelector("strong").textContent = title;
    item.querySelector("span").textContent = template.dataset[status];
    const draft = item.querySelector(".maze-draft"), earlierLabel = item.querySelector(".maze-earlier");
    earlierLabel.after(...earlier.map((text) => Object.assign(draft.cloneNode(), { textContent: text })));
    earlierLabel.hidden = !earlier.length;
    Object.assign(draft, { textContent: code, hidden: code === null });
    Object.assign(item.querySelector("a"), url ? { href: url } : { hidden: true });
    for (const button of item.querySelectorAll("button")) {
      Object.assign(button, { value: name, hidden: !actions.includes(button.dataset.action) });
    }
    return item;
  }
};
