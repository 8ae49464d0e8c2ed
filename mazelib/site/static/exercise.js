// <maze-exercise> and <maze-question>. Their markup and messages come from exercise.html and question.html.
// Any value from Python may come from the reader's code, so it is only ever set as text or as an attribute.
(() => {
  const runner = new MazeCodeRunner();

  customElements.define("maze-exercise", class extends MazeCodeView {
    connectedCallback() {
      this.name = this.getAttribute("name");
      this.starter = this.getElement("starter").textContent;
      this.messages = this.getElement("run-status").dataset;
      this.getElement("starter").hidden = true;
      this.getElement("live").hidden = false;
      this.editor = this.createEditor(this.getElement("code"), {
        code: MazeStore.get(this.name).code ?? this.starter,
        label: this.getElement("code").dataset.label,
        describedBy: `keys-${this.name}`,
        onSubmit: () => this.check(),
      });
      this.connectStore();
    }

    saveDraft(code) {
      MazeStore.update(this.name, { code: code === this.starter ? null : code, saved: Date.now() });
      if (this.dataset.passed && this.dataset.state === "ready") this.showOutcome();
    }

    render() {
      const { code, solved, earlier } = MazeStore.get(this.name);
      if (this.editor.code !== (code ?? this.starter)) {
        // A button, an import or another tab has replaced the code: its output and its running job are obsolete.
        this.editor.code = code ?? this.starter;
        this.stop();
        this.clearOutput();
      }
      this.getElement("solved").hidden = !solved;
      this.getButton("restore").hidden = !earlier.length;
    }

    // The buttons are only marked as disabled, because a disabled button would drop the keyboard's focus.
    setState(state, messageKey, detail) {
      this.dataset.state = state;
      for (const action of ["run", "check", "stop"]) {
        this.getButton(action).setAttribute("aria-disabled", (state === "busy") !== (action === "stop"));
      }
      this.showStatus(messageKey, detail);
    }

    run() {
      this.executeCode(false);
    }

    check() {
      this.executeCode(true);
    }

    stop() {
      if (this.dataset.state !== "busy") return;
      this.job = null;
      runner.stop();
      this.setState("ready", "stopped");
    }

    reset() {
      if (this.editor.code === this.starter) return;
      MazeStore.replaceDraft(this.name, null);
      this.showStatus("reset");
    }

    restore() {
      this.restoreDraft();
    }

    // In a project, replace each part's function with the reader's draft.
    async insertDrafts() {
      if (!await this.editor.load()) return; // MazeProject uses CodeMirror's parser
      let code = this.editor.code;
      const insertedNames = [], inserted = { ...MazeStore.get(this.name).inserted };
      for (const name of JSON.parse(this.dataset.parts)) {
        const draft = MazeStore.get(name).code?.trim();
        if (!draft) continue;
        const updatedCode = MazeProject.insertDraft(code, name, draft, inserted[name]);
        if (updatedCode !== code) insertedNames.push(name);
        code = updatedCode;
        inserted[name] = draft;
      }
      if (insertedNames.length) MazeStore.replaceDraft(this.name, code, { inserted });
      this.showStatus(insertedNames.length ? "inserted" : "unchanged", insertedNames.join(", "));
    }

    clearOutput() {
      for (const name of ["printed", "headline", "diagnosis", "details"]) this.getElement(name).replaceChildren();
      this.getElement("printed").hidden = true;
      delete this.dataset.passed;
    }

    async executeCode(shouldCheck) {
      if (this.dataset.state === "busy") return;
      const job = this.job = { name: this.name, code: this.editor.code, should_check: shouldCheck };
      this.clearOutput();
      const output = new MazeOutput(this.getElement("printed"), this.messages);
      const { outcome, detail } = await runner.run("exercise", job, {
        onStatus: (messageKey) => this.setState("busy", messageKey),
        onItem: ({ printed, result }) => {
          if (result) this.renderResult(result);
          if (printed) output.append({ type: "stream", text: printed });
        },
      });
      if (this.job !== job) return; // stop() has set the state
      if (outcome === "finished") this.showOutcome();
      else this.setState(outcome === "stopped" ? "ready" : "error", outcome, detail);
    }

    showOutcome() {
      if (this.dataset.passed) this.setState("ready", this.job?.code === this.editor.code ? "" : "outdated");
      else this.setState("ready", this.getElement("printed").hidden ? "silent" : "finished");
    }

    renderResult({ passed, headline, diagnosis, details, player }) {
      this.dataset.passed = passed;
      this.getElement("headline").textContent = headline;
      this.getElement("diagnosis").textContent = diagnosis;
      for (const [label, text] of details) {
        const detail = this.getElement("detail").content.cloneNode(true);
        detail.querySelector("strong").textContent = label;
        detail.querySelector("pre").textContent = text;
        this.getElement("details").append(detail);
      }
      if (player) this.showPlayer(player);
      if (passed) MazeStore.update(this.name, { solved: true });
    }

    async showPlayer(output) {
      const fragment = MazePlayer.create(output), player = fragment.querySelector("maze-walk");
      this.getElement("details").append(fragment);
      await customElements.whenDefined("maze-walk");
      if (!matchMedia("(prefers-reduced-motion: reduce)").matches) player.querySelector("button").click();
    }
  });

  // A derivation is solved when the reader checks its box, and a prediction when its correct choice is opened.
  customElements.define("maze-question", class extends MazeStoreView {
    connectedCallback() {
      this.name = this.getAttribute("name");
      this.checkbox = this.querySelector("input");
      if (this.checkbox) {
        this.checkbox.parentElement.hidden = false;
        this.checkbox.onchange = () => MazeStore.update(this.name, { solved: this.checkbox.checked, saved: Date.now() });
      } else {
        const correctChoice = this.closest("section").querySelector("[data-choice='1'] > summary");
        correctChoice.addEventListener("click", () => MazeStore.update(this.name, { solved: true }));
      }
      this.connectStore();
    }

    render() {
      const { solved } = MazeStore.get(this.name);
      if (this.checkbox) this.checkbox.checked = solved;
      this.querySelector(".maze-solved").hidden = !solved;
    }
  });
})();
