// Builds an episode player from the data of Python's `Player.to_page_output`. The markup comes from the page's
// template, which `render_player_template` writes at build time. The data sets only text and SVG geometry.
globalThis.MazePlayer = {
  // Returns a fragment with a <maze-walk>, and the script that defines that element once it is inserted.
  create({ viewBox, walls, marks, walks }) {
    const fragment = document.importNode(document.getElementById("maze-player-template").content, true);
    const prototype = fragment.querySelector("figure"), path = prototype.querySelector("path");
    const markByLetter = new Map([...prototype.querySelectorAll("g")].map((mark) => [mark.textContent, mark]));
    for (const mark of markByLetter.values()) mark.remove();
    for (const { letter, point } of marks) {
      const mark = markByLetter.get(letter).cloneNode(true);
      mark.setAttribute("transform", `translate(${point})`);
      path.before(mark);
    }
    path.setAttribute("d", walls);
    prototype.querySelector("svg").setAttribute("viewBox", viewBox);
    prototype.replaceWith(...walks.map(({ label, caption, points }) => {
      const figure = prototype.cloneNode(true), step = figure.querySelector("span");
      figure.querySelector("svg").setAttribute("aria-label", label);
      figure.querySelector("polyline").setAttribute("points", points.join(" "));
      figure.querySelector("circle").setAttribute("transform", `translate(${points.at(-1)})`);
      step.textContent = points.length - 1;
      step.before(String(caption[0]));
      step.after(String(caption[1]));
      return figure;
    }));
    const slider = fragment.querySelector("input");
    slider.max = Math.max(...walks.map(({ points }) => points.length - 1));
    slider.setAttribute("value", slider.max);
    return fragment;
  },
};
