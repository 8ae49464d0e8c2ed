// A Python editor. It is a <textarea> until it is scrolled into view or focused, which downloads CodeMirror.
// exercises.css gives it the theme's colours.
globalThis.MazeCodeEditor = class {
  #parent;
  #textarea;
  #attributes;
  #onEdit;
  #onLoad;

  // Shift+Enter calls onRun, and Ctrl+Enter onSubmit. onLoad receives whether CodeMirror's download succeeded.
  constructor(parent, { code, label, describedBy, onEdit, onRun, onSubmit = onRun, onLoad }) {
    [this.#parent, this.#onEdit, this.#onLoad] = [parent, onEdit, onLoad];
    this.#attributes = { "aria-label": label, "aria-describedby": describedBy, tabindex: 0 };
    this.#textarea = parent.appendChild(document.createElement("textarea"));
    const attributes = { ...this.#attributes, wrap: "off", spellcheck: false, autocapitalize: "off", autocomplete: "off" };
    for (const [name, value] of Object.entries(attributes)) this.#textarea.setAttribute(name, value);
    this.code = code;
    this.#textarea.oninput = () => onEdit(this.code);
    this.#textarea.onfocus = () => this.load();
    new IntersectionObserver((entries, observer) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      this.load();
    }, { rootMargin: "25%" }).observe(parent);

    parent.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.shiftKey || event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      event.stopPropagation();
      (event.shiftKey ? onRun : onSubmit)();
    }, { capture: true });
    // Sphinx takes "/" for its search box, and the arrow keys for turning pages, unless a form field has the focus.
    parent.addEventListener("keydown", (event) => event.stopPropagation());
  }

  // Replace the <textarea> by CodeMirror. Resolves to whether that succeeded; a later call tries again.
  async load() {
    const isLoaded = await MazeRuntime.loadScript("codemirror.min.js").then(() => true, () => false);
    if (isLoaded && !this.view) this.#createView();
    this.#onLoad(isLoaded);
    return isLoaded;
  }

  focus() {
    (this.view ?? this.#textarea).focus();
  }

  get code() {
    return this.view?.state.doc.toString() ?? this.#textarea.value;
  }

  // A programmatic change does not call onEdit.
  set code(code) {
    if (!this.view) this.#textarea.rows = code.split("\n").length;
    if (code === this.code) return;
    if (this.view) {
      const changes = { from: 0, to: this.view.state.doc.length, insert: code };
      this.view.dispatch({ changes, annotations: CodeMirror.Transaction.remote.of(true) });
    } else {
      this.#textarea.value = code;
      this.#textarea.setSelectionRange(0, 0);
    }
  }

  #createView() {
    const cm = CodeMirror, hadFocus = document.activeElement === this.#textarea;
    this.view = new cm.EditorView({
      parent: this.#parent,
      doc: this.code,
      selection: { anchor: this.#textarea.selectionStart, head: this.#textarea.selectionEnd },
      extensions: [
        cm.lineNumbers(),
        cm.history(),
        cm.pythonLanguage,
        cm.indentUnit.of("    "),
        cm.indentOnInput(),
        cm.bracketMatching(),
        cm.syntaxHighlighting(cm.classHighlighter),
        cm.keymap.of([cm.indentWithTab, ...cm.defaultKeymap, ...cm.historyKeymap]),
        cm.EditorView.contentAttributes.of(this.#attributes),
        cm.EditorView.updateListener.of(({ docChanged, transactions }) => {
          const isRemote = transactions.some((transaction) => transaction.annotation(cm.Transaction.remote));
          if (docChanged && !isRemote) this.#onEdit(this.code);
        }),
      ],
    });
    this.#textarea.remove();
    if (hadFocus) this.view.focus();
  }
};
