// Draws Vega-Lite specifications that the reader's code made, as static SVG that loads nothing and links nowhere.
globalThis.MazeOutputChart = class {
  // The properties that hold a URL or an expression, or generate data. mazelib.rendering.chart uses none of them.
  static #UNSAFE_KEY = /^(url|href|cursor|params|selection|transform|condition|signal|encode|sequence|graticule)$|expr$/i;

  // Resolves to one detached element for each panel.
  static async drawPanels(panels) {
    await MazeRuntime.loadScript("vega.min.js");
    await MazeRuntime.loadScript("vega-lite.min.js");
    const elements = [];
    for (const panel of panels) elements.push(await this.#drawPanel(panel));
    return elements;
  }

  static async #drawPanel(panel) {
    const spec = JSON.parse(JSON.stringify(panel, (key, value) => this.#UNSAFE_KEY.test(key) ? undefined : value));
    const container = document.createElement("div");
    (await new MazeChart(container).draw(spec)).finalize();
    const svg = container.querySelector("svg");
    svg.setAttribute("style", `--width: ${svg.viewBox.baseVal.width}px`); // replaces the specification's styles
    // A paint can be url(…), which the browser would fetch once the element is in the document.
    for (const name of ["fill", "stroke"]) {
      for (const shape of svg.querySelectorAll(`[${name}]`)) {
        const paint = shape.getAttribute(name);
        if (!CSS.supports("color", paint) || /\\|url\(/i.test(paint)) shape.setAttribute(name, "none");
      }
    }
    return svg;
  }
};
