// The reader's drafts and progress: one record in localStorage for each exercise and each edited cell, so that tabs
// which work on different ones never overwrite each other. A cell's record is named CHAPTER/ID, and an exercise's
// name has no slash. docs/progress.md describes the records and the exported file.
globalThis.MazeStore = new class extends EventTarget {
  #format = "mazelib-progress";
  #latestVersion = 2;
  #unsavedRecords = new Map(); // records that localStorage rejected
  #isBlocked = false;
  #persistenceRequest;
  #isEvictable = false;
  #unexportedName; // the record that this page changed last, until the next export
  #isExported = false;

  constructor() {
    super();
    addEventListener("storage", () => this.#dispatchChange());
    addEventListener("pageshow", () => this.#dispatchChange()); // a page restored from the back/forward cache has missed the events
  }

  get hasSaveError() {
    return this.#isBlocked || this.#unsavedRecords.size > 0;
  }

  // Whether to prompt an export beside the record `name`, or with no name beside the whole list.
  needsExport(name) {
    return this.#isEvictable && !this.hasSaveError && !this.#isExported && (!name || name === this.#unexportedName);
  }

  // Once there is a record, ask the browser not to evict it, as Safari does after seven days without a visit.
  requestPersistence() {
    if (this.#persistenceRequest || !this.#listNames().length) return;
    // Firefox leaves the request pending until the user answers, and plain HTTP has no navigator.storage.
    this.#isEvictable = true;
    this.#persistenceRequest = Promise.resolve(navigator.storage?.persist?.()).catch(() => false).then((granted) => {
      this.#isEvictable = !granted;
      this.#dispatchChange();
    });
  }

  // Call `callback` now, and whenever a record changes in this tab or in another.
  subscribe(callback) {
    this.addEventListener("change", callback);
    callback();
  }

  get(name) {
    return this.#unsavedRecords.get(name) ?? this.#readRecord(name)
      ?? { code: null, saved: 0, ...(!this.#isCellName(name) && { solved: false }), earlier: [] };
  }

  // Return [{ name, chapter, id, record }] for every cell that has a record.
  listCellRecords() {
    return this.#listNames().filter((name) => this.#isCellName(name)).map((name) => {
      const [chapter, id] = name.split("/");
      return { name, chapter, id, record: this.get(name) };
    });
  }

  update(name, changes) {
    this.#unsavedRecords.set(name, { ...this.get(name), ...changes });
    for (const [key, record] of this.#unsavedRecords) {
      try {
        localStorage.setItem(this.#getStorageKey(key), JSON.stringify(record));
        this.#unsavedRecords.delete(key);
      } catch {
        // Full or blocked. The record stays in memory, and is tried again with the next change.
      }
    }
    this.#unexportedName = name;
    this.#isExported = false;
    this.#dispatchChange();
    this.requestPersistence();
  }

  // Make `code` the draft, or with null the starter, and keep the current draft among the earlier ones.
  replaceDraft(name, code, changes) {
    const record = this.get(name), earlier = this.#getOtherDrafts(code, record.code, ...record.earlier);
    this.update(name, { ...changes, code, saved: Date.now(), earlier });
  }

  // Restore the latest earlier draft. The current one goes last, so that repeating this visits them all.
  restoreDraft(name, changes) {
    const { code, earlier: [next, ...rest] } = this.get(name);
    if (next === undefined) return;
    this.update(name, { ...changes, code: next, saved: Date.now(), earlier: this.#getOtherDrafts(next, ...rest, code) });
  }

  // A file with cells has version 2, which a site that knows only version 1 refuses instead of dropping them.
  exportFile() {
    const entries = this.#listNames().map((name) => [name, this.get(name)]);
    const { exercises = [], cells } = Object.groupBy(entries, ([name]) => this.#isCellName(name) ? "cells" : "exercises");
    this.downloadJson(`${this.#format}.json`, {
      format: this.#format,
      version: cells ? 2 : 1,
      exercises: Object.fromEntries(exercises),
      cells: cells && Object.fromEntries(cells),
    });
    this.#isExported = true;
    this.#dispatchChange();
  }

  downloadJson(filename, data, type = "application/json") {
    const href = URL.createObjectURL(new Blob([JSON.stringify(data, null, 2)], { type }));
    Object.assign(document.createElement("a"), { href, download: filename }).click();
  }

  // Merge an exported file. Returns { error: "damaged" or "newer" }, or else the numbers of exercises and cells in
  // it and the names of the records whose differing draft here was kept or replaced. `derivationNames` is the set
  // of exercises that the reader can uncheck.
  async importFile(file, derivationNames) {
    let data;
    try {
      data = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()));
    } catch {
      return { error: "damaged" };
    }
    if (data?.format !== this.#format) return { error: "damaged" };
    if (data.version > this.#latestVersion) return { error: "newer" };
    const readSection = (section, namePattern) => {
      const entries = Object.prototype.toString.call(section) === "[object Object]" && Object.entries(section);
      return entries && entries.every(([name, record]) => namePattern.test(name) && this.#isValidRecord(name, record)) && entries;
    };
    const exercises = readSection(data.exercises, /^\w+$/);
    const cells = data.version === 1 ? !("cells" in data) && [] : readSection(data.cells, /^[\w.-]+\/[\w-]+$/);
    if (![1, 2].includes(data.version) || !exercises || !cells) return { error: "damaged" };

    const summary = { count: exercises.length, cellCount: cells.length, kept: [], replaced: [] };
    for (const [name, imported] of [...exercises, ...cells]) {
      const local = this.get(name);
      // A reset is a change like any other: its code is null, and it has a timestamp.
      const useImported = imported.saved > local.saved || (local.code === null && local.saved === 0);
      const [newer, older] = useImported ? [imported, local] : [local, imported];
      const { code, saved, inserted, digest, language, dependents, analysed } = newer;
      const solved = derivationNames.has(name) && saved > 0 ? newer.solved : local.solved || imported.solved;
      if (older.code !== null && older.code !== code) summary[useImported ? "replaced" : "kept"].push(name);
      const earlier = this.#getOtherDrafts(code, older.code, ...local.earlier, ...imported.earlier);
      const fields = this.#isCellName(name) ? { digest, language, dependents, analysed } : { solved, inserted };
      this.update(name, { code, saved, earlier, ...fields });
    }
    return summary;
  }

  #getOtherDrafts(code, ...drafts) {
    return [...new Set(drafts)].filter((draft) => draft !== null && draft !== code);
  }

  #isCellName(name) {
    return name.includes("/");
  }

  #getStorageKey(name) {
    return `mazelib:${this.#isCellName(name) ? "cell" : "exercise"}:${name}`;
  }

  #isValidRecord(name, record) {
    const { code, saved, solved, earlier, digest = "", language = "", dependents = [], analysed = false } = record ?? {};
    const isStringArray = (value) => Array.isArray(value) && value.every((item) => typeof item === "string");
    return (code === null || typeof code === "string") && Number.isFinite(saved) && isStringArray(earlier)
      && (this.#isCellName(name)
        ? isStringArray([digest, language]) && isStringArray(dependents) && typeof analysed === "boolean"
        : typeof solved === "boolean");
  }

  #readRecord(name) {
    try {
      const record = JSON.parse(localStorage.getItem(this.#getStorageKey(name)));
      return this.#isValidRecord(name, record) ? record : undefined;
    } catch (error) {
      this.#isBlocked ||= !(error instanceof SyntaxError);
    }
  }

  #listNames() {
    let keys = [];
    try {
      keys = Object.keys(localStorage);
    } catch {
      this.#isBlocked = true;
    }
    const names = keys.flatMap((key) => /^mazelib:(?:exercise|cell):(.*)/.exec(key)?.[1] ?? []);
    return [...new Set([...names, ...this.#unsavedRecords.keys()])].sort();
  }

  #dispatchChange() {
    this.dispatchEvent(new Event("change"));
  }
}();

// The base class of all that shows records. A button calls the method that its data-action names, with itself as
// the argument, and every change to the store calls render() and updates the warnings of storage.html.
globalThis.MazeStoreView = class extends HTMLElement {
  connectStore() {
    this.addEventListener("click", ({ target }) => this[target.dataset.action]?.(target));
    MazeStore.subscribe(() => {
      this.render();
      const warning = this.querySelector(".maze-storage");
      if (!warning) return;
      warning.hidden = !(MazeStore.hasSaveError && this.showsSaveError);
      this.querySelector(".maze-export-reminder").hidden = !MazeStore.needsExport(this.name);
    });
  }

  get showsSaveError() {
    return true;
  }

  export() {
    MazeStore.exportFile();
  }

  // Fill in the {fields} of a message from a template's data attribute.
  formatMessage(template, fields) {
    return template.replace(/\{(\w+)\}/g, (_, field) => fields[field]);
  }
};
