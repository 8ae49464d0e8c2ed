// Typesetting a whole chapter takes MathJax about as much CPU time as Python needs to start. So while a lab
// loads, only the formulas near the viewport are typeset. `MathJax.startup.promise` still waits for all of them.
(() => {
  const MAX_DELAY_MS = 4000;
  const SECTIONS = "article section section";

  const waitForLab = () => new Promise((resolve) => {
    document.addEventListener("maze-state", ({ target }) => target.dataset.state !== "busy" && resolve(), true);
    if (document.querySelector("maze-lab:is([data-live], [data-state=error])")) resolve();
    setTimeout(resolve, MAX_DELAY_MS);
  });

  // Printing cannot wait for a promise. MathJax throws `retry` if a section needs a font that it has yet to download.
  function typesetForPrint() {
    for (const section of [...document.querySelectorAll(SECTIONS), document.body]) {
      try {
        MathJax.typeset([section]);
      } catch (error) {
        if (!error.retry) throw error;
      }
    }
  }

  async function typesetPage() {
    await MathJax.tex2chtmlPromise(String.raw`\mathbb{E}`); // downloads the one extra font that the course uses
    const observer = new IntersectionObserver((entries) => {
      const formulas = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
      for (const formula of formulas) observer.unobserve(formula);
      if (formulas.length) MathJax.typesetPromise(formulas);
    }, { rootMargin: "25%" });
    for (const formula of document.querySelectorAll(".math")) observer.observe(formula);
    addEventListener("beforeprint", typesetForPrint);
    await waitForLab();
    observer.disconnect();
    // One section at a time, so that the lab can respond in between.
    for (const section of document.querySelectorAll(SECTIONS)) {
      await new Promise((resolve) => setTimeout(resolve));
      await MathJax.typesetPromise([section]);
    }
    await MathJax.typesetPromise();
    removeEventListener("beforeprint", typesetForPrint);
  }

  // With a fragment in the URL, the formulas above its target must take their final size at once.
  if (globalThis.MathJax && !location.hash) MathJax.startup = { pageReady: typesetPage };
})();
