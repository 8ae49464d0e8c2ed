// Draws a lab's chart with Vega: in the page, and under Node for the page's pre-rendered picture.
globalThis.MazeChart = class {
  constructor(element) {
    this.element = element;
    // Node cannot measure text. With one estimate in both places, the live and pre-rendered layouts match.
    vega.textMetrics.width = (item, text) =>
      (item.fontSize ?? 11) * [...String(text ?? "")].reduce((sum, c) => sum + (c >= "\u2e80" ? 1 : 0.57), 0);
  }

  // Build the view for a chart's structure, which is all but its data, unless it is the current one.
  compile({ datasets, ...structure }) {
    const key = JSON.stringify(structure);
    if (key === this.structureKey) return;
    this.view?.finalize();
    const spec = vegaLite.compile({ ...structure, autosize: { type: "pad", resize: true } }).spec;
    for (const mark of spec.marks) mark.aria = false; // the lab's summary is the text alternative
    this.view = new vega.View(vega.parse(spec), { renderer: this.element ? "svg" : "none", hover: false });
    this.view.error = (error) => { this.error = error; };
    [this.structureKey, this.tuples] = [key, {}];
  }

  // If only numbers differ, modify the view's tuples: it then keeps their SVG elements, which need no new style.
  setRows(name, rows) {
    const tuples = this.tuples[name], changeset = vega.changeset();
    let isModified = false;
    const isModifiable = tuples?.length === rows.length && rows.every((row, i) => Object.keys(row).every((field) => {
      if (row[field] === tuples[i][field]) return true;
      changeset.modify(tuples[i], field, row[field]);
      isModified = true;
      return typeof row[field] === "number";
    }));
    if (!isModifiable) this.view.data(name, this.tuples[name] = rows.map((row) => ({ ...row })));
    else if (isModified) this.view.change(name, changeset);
  }

  async draw(chart) {
    this.compile(chart);
    for (const [name, rows] of Object.entries(chart.datasets)) this.setRows(name, rows);
    if (this.element && !this.view.container()) this.view.initialize(this.element);
    await this.view.runAsync();
    if (this.error) {
      const error = this.error;
      this.structureKey = this.error = undefined;
      throw error;
    }
    return this.view;
  }
};
