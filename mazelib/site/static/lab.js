// <maze-lab>: sends the controls' values to Python and draws the pictures that come back.
// The markup and its messages come from lab.html.
(() => {
  const STALE_DELAY_MS = 400;
  const runtime = MazeRuntime.forLabs;
  const loadVega = () => MazeRuntime.loadScript("vega.min.js").then(() => MazeRuntime.loadScript("vega-lite.min.js"));

  const getSliderValue = (slider, position) => {
    if (!("log" in slider.dataset)) return position;
    const value = Number((10 ** position).toPrecision(3));
    return "integer" in slider.dataset ? Math.round(value) : value;
  };

  const getValue = (control) => {
    if (control.type === "fieldset") return [...control.querySelectorAll(":checked")].map((input) => input.value);
    if ("json" in control.dataset) return JSON.parse(control.value);
    if (control.type !== "range") return control.value;
    return getSliderValue(control, control.valueAsNumber);
  };

  const setValue = (control, value) => {
    if (control.type === "fieldset") for (const input of control.elements) input.checked = value.includes(input.value);
    else control.value = "log" in control.dataset ? Math.log10(value) : value;
  };

  const differsFromDefault = (control) => {
    if (control.type === "fieldset") return [...control.elements].some((box) => box.checked !== box.defaultChecked);
    if (control.type !== "range") return control.selectedIndex > 0;
    // Values are compared, not positions: the browser rounds a log slider's default position to its step.
    return Math.abs(getValue(control) - getSliderValue(control, Number(control.defaultValue))) > 1e-9;
  };

  // The same rule as `is_disabled` in controls.py.
  const isDisabled = (control, values) => Object.entries(JSON.parse(control.dataset.disabledWhen ?? "{}"))
    .some(([name, matches]) => [values[name]].flat().every((value) => matches.includes(value)));

  customElements.define("maze-lab", class extends HTMLElement {
    charts = [];
    runtime = runtime;

    get values() {
      return Object.fromEntries(this.controls.map((control) => [control.name, getValue(control)]));
    }

    set values(values) {
      for (const control of this.controls) if (control.name in values) setValue(control, values[control.name]);
    }

    connectedCallback() {
      this.form = this.querySelector("form");
      this.controls = [...this.form.querySelectorAll("[name]")];
      this.form.addEventListener("submit", (event) => event.preventDefault());
      this.form.addEventListener("input", ({ target }) => {
        if (this.controls.some((control) => control.contains(target))) this.update();
      }, true);
      this.form.querySelector(".maze-reset").addEventListener("click", () => {
        // Reset applies to settings only, so text inputs keep their values.
        const textInputs = this.form.querySelectorAll("[type=text], textarea");
        const textValues = [...textInputs].map((input) => [input, input.value]);
        this.form.reset();
        for (const [input, text] of textValues) input.value = text;
        this.update();
      });
      // The values that the displayed picture was computed from, as JSON. The page's own picture is of the defaults.
      const hasDefaults = !this.controls.some(differsFromDefault);
      this.renderedValues = hasDefaults ? JSON.stringify(this.values) : undefined;
      // A first run with the stored picture's values builds the Vega views before the first interaction.
      if (!hasDefaults || !this.hasAttribute("data-lazy")) return this.update({ isWarmUp: hasDefaults });
      // Focus precedes the first input. Unlike pointerdown, it does not fire when a finger scrolls the page.
      this.form.addEventListener("focusin", () => {
        if (!this.abortController && !this.isRunning) this.update({ isWarmUp: true });
      }, { once: true });
    }

    showStatus(message, detail = "") {
      const status = this.querySelector(".maze-status");
      status.textContent = message ? `${status.dataset[message]} ${detail}`.trim() : "";
    }

    // Dimming repaints the panels, so a live lab is dimmed only if its next picture is late.
    updateStaleAttribute({ isDelayed = false } = {}) {
      const isStale = this.renderedValues !== JSON.stringify(this.values);
      if (isStale && isDelayed) {
        this.staleTimer ??= setTimeout(() => this.updateStaleAttribute(), STALE_DELAY_MS);
        return;
      }
      this.staleTimer = clearTimeout(this.staleTimer);
      this.toggleAttribute("data-stale", isStale);
    }

    async update({ isWarmUp = false } = {}) {
      for (const control of this.controls.filter(({ type }) => type === "range")) {
        const text = String(getValue(control)).replace("-", "−");
        control.parentElement.querySelector("output").textContent = text;
        control.setAttribute("aria-valuetext", text);
      }
      const { values } = this;
      for (const control of this.controls) control.disabled = isDisabled(control, values);
      this.updateStaleAttribute({ isDelayed: "live" in this.dataset });
      this.dispatchEvent(new Event("maze-change"));
      if (location.protocol === "file:") return this.showError("file");
      if (!isWarmUp) this.setState("busy");
      this.hasPendingUpdate = true;
      this.abortController?.abort();
      if (this.isRunning) return;
      this.isRunning = true;
      try {
        if (!this.dataset.live) this.showStatus("loading");
        await Promise.all([runtime.start(), loadVega().then(() => this.compileCharts())]);
        while (this.hasPendingUpdate) await this.runJob();
        this.dataset.live = "true";
        this.showStatus("");
        this.setState("ready");
      } catch (error) {
        this.showError("error", error.message);
      } finally {
        this.isRunning = false;
      }
    }

    // While Python starts, build the views that the stored picture's panels need.
    compileCharts() {
      const container = this.querySelector(".maze-panels");
      if (this.charts.length) return;
      this.charts = JSON.parse(container.dataset.structures).map((structure, i) => {
        const chart = new MazeChart(container.children[i]);
        chart.compile(structure);
        return chart;
      });
    }

    async runJob() {
      this.hasPendingUpdate = false;
      this.abortController = new AbortController();
      const { values } = this;
      let drawQueue = Promise.resolve(), latestPicture;
      const drawLatest = async () => {
        const picture = latestPicture;
        latestPicture = undefined;
        if (picture) await this.draw({ ...picture, values });
      };
      await runtime.run("lab", { name: this.getAttribute("name"), values }, (picture) => {
        // Until a control has moved, the stored picture is the result: skip the intermediate pictures.
        latestPicture = picture;
        if (this.dataset.state === "busy") (drawQueue = drawQueue.then(drawLatest)).catch(() => {});
      }, this.abortController.signal).catch((error) => { if (!this.hasPendingUpdate) throw error; });
      await drawQueue.then(drawLatest);
    }

    async draw({ panels, summary, files, values }) {
      this.files = files;
      const container = this.querySelector(".maze-panels");
      while (container.children.length > panels.length) container.lastElementChild.remove();
      this.charts.length = Math.min(this.charts.length, panels.length);
      for (const [i, panel] of panels.entries()) {
        if (!container.children[i]) container.append(document.createElement("div"));
        this.charts[i] ??= new MazeChart(container.children[i]);
        await this.charts[i].draw(panel);
      }
      this.renderedValues = JSON.stringify(values);
      this.updateStaleAttribute({ isDelayed: true });
      const text = this.querySelector(".maze-summary");
      if (text.textContent !== summary) text.textContent = summary;
      this.showStatus("");
    }

    setState(state) {
      this.dataset.state = state;
      this.querySelector(".maze-summary").setAttribute("aria-busy", state === "busy");
      this.dispatchEvent(new Event("maze-state"));
    }

    showError(message, detail) {
      this.updateStaleAttribute();
      this.setState("error");
      this.showStatus(message, detail);
    }
  });
})();
