// The output of one run of the reader's code. That code can forge any item, so values are only ever set as
// text, and the page applies limits of its own.
globalThis.MazeOutput = class {
  static MAX_CHARACTERS = 100_000;
  static MAX_LINES = 5_000;
  static MAX_BLOCKS = 100;
  static MAX_TABLE_CELLS = 20_000;
  static MAX_FIGURE_CHARACTERS = 8_000_000; // of the JSON of charts and players

  #element;
  #messages;
  #describeChart;
  #usage = { CHARACTERS: 0, LINES: 0, BLOCKS: 0, TABLE_CELLS: 0, FIGURE_CHARACTERS: 0 };
  #isTruncated = false;
  #streamBlock;
  #pendingFigures = [];

  // Empties `element`. describeChart receives a chart's panel titles, and returns its text alternative.
  constructor(element, messages, describeChart) {
    [this.#element, this.#messages, this.#describeChart] = [element, messages, describeChart];
    element.replaceChildren();
    element.hidden = true;
  }

  append(output) {
    if (this.#isTruncated) return;
    this.#element.hidden = false;
    try {
      this.#appendBlock(output);
    } catch (error) {
      this.error ??= error;
    }
    if (this.#isTruncated) this.#element.appendChild(document.createElement("p")).textContent = this.#messages.truncated;
  }

  // Resolves when every figure is drawn, to the first error in showing any output, if there was one.
  async waitUntilDrawn() {
    await Promise.all(this.#pendingFigures);
    return this.error;
  }

  #appendBlock(output) {
    const { type } = output;
    if (type === "stream" && this.#streamBlock) return this.#streamBlock.append(this.#clipText(output.text));
    if (!this.#reserve("BLOCKS", 1)) return;
    this.#streamBlock = undefined;
    if (["stream", "text", "error", "code"].includes(type)) {
      const block = this.#createBlock("pre", type, this.#messages.output);
      block.append(this.#clipText(output.text));
      if (type === "stream") this.#streamBlock = block;
    } else if (type === "table") {
      this.#appendTable(output.rows);
    } else if (type === "charts" || type === "player") {
      const size = JSON.stringify(output).length;
      if (this.#reserve("FIGURE_CHARACTERS", size) < size) return;
      this.#pendingFigures.push(this.#drawFigure(output).catch((error) => { this.error ??= error; }));
    } else {
      throw new TypeError(`unknown output type ${String(type).slice(0, 40)}`);
    }
  }

  // A block with a label may scroll, so it is focusable.
  #createBlock(tagName, type, label) {
    const block = this.#element.appendChild(document.createElement(tagName));
    block.className = `maze-output-${type}`;
    return label ? Object.assign(block, { role: "group", ariaLabel: label, tabIndex: 0 }) : block;
  }

  #appendTable(rows) {
    const table = this.#createBlock("div", "table", this.#messages.output).appendChild(document.createElement("table"));
    table.className = "maze-table";
    const [head, body] = [table.createTHead(), table.createTBody()];
    for (const [index, values] of rows.entries()) {
      if (this.#isTruncated) return;
      const row = (index ? body : head).insertRow();
      for (const value of values.slice(0, this.#reserve("TABLE_CELLS", values.length || 1))) {
        row.appendChild(document.createElement(index ? "td" : "th")).textContent = this.#clipText(value);
      }
    }
  }

  async #drawFigure(output) {
    const block = this.#createBlock("div", output.type);
    const clipList = (list) => list.slice(0, this.#reserve("BLOCKS", list.length));
    if (output.type === "player") return block.append(MazePlayer.create({ ...output, walks: clipList(output.walks) }));
    const charts = await MazeOutputChart.drawPanels(clipList(output.panels));
    const titles = charts.map((chart) => chart.querySelector(".role-title-text")?.textContent).filter(Boolean);
    Object.assign(block, { role: "img", ariaLabel: this.#describeChart(titles) }).append(...charts);
  }

  // Return how much of `amount` is within the limit MAX_`resource`. Exceeding any limit ends the output.
  #reserve(resource, amount) {
    const granted = Math.min(amount, MazeOutput[`MAX_${resource}`] - this.#usage[resource]);
    this.#usage[resource] += granted;
    this.#isTruncated ||= granted < amount;
    return granted;
  }

  #clipText(value) {
    const text = String(value), lines = text.slice(0, this.#reserve("CHARACTERS", text.length || 1)).split("\n");
    return lines.slice(0, this.#reserve("LINES", lines.length - 1) + 1).join("\n");
  }
};
