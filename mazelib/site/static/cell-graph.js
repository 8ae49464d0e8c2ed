// Which of a page's cells depend on which. The build supplies the edges of the original code, and each run those
// of the edited code. Edges are never removed, since an output on the page may have been computed under any of them.
globalThis.MazeCellGraph = class MazeCellGraph {
  // Code that may bind or mutate the names in its first group. The first pattern is an assignment, but not `name=value,`.
  static #writePatterns = [
    /(?:^|[;:])[ \t]*(?!(?:if|elif|else|while|for|try|except|finally|with)\b)([^\s#=(;][^=(;\n]*?)(?:[-+*/%@&|^]*)(?<![<>!])=(?!=)(?!\S.*,$)/gm,
    /^[ \t]*(?:def|class) +([^(:\n]+)/gm,
    /^[ \t]*for (.+?) in /gm,
    /\b(?:import|del|as) +([^:;#\n]+)/g,
    /(?<!\p{ID_Continue})(\p{ID_Continue}+) *:=/gu,
    /\bout=(\p{ID_Continue}+)/gu,
    /(?<![.\p{ID_Continue}])(\p{ID_Continue}+)(?:\[[^\]\n]*\]|\.\p{ID_Continue}+)*\.\p{ID_Continue}+\(/gu, // a method's receiver
    /^[ \t]*(?!print\(|display\(|ml\.figures\.)[.\p{ID_Continue}]+\((\p{ID_Continue}+)[,)]/gmu, // a call statement's first argument
  ];
  static #ignoredNames = new Set(["np", "ml", "as"]);
  // Calls that can affect any later cell. A test compares them with the tables in library_calls.py.
  static #globalEffectPattern = /\b(?:set_printoptions|seterr|save(?:txt|z|z_compressed)?|(?:filter|reset)warnings|simplefilter|open|language\.use|setrecursionlimit|write_text|write_bytes|tofile|eval|exec|globals)\(|\bimport +\*/g;

  #cells;
  #dependencies;
  #estimatedDependents = new Map();

  // `cells` is [{ id, source, dependencies }], in notebook order.
  constructor(cells) {
    this.#cells = cells;
    this.#dependencies = new Map(cells.map(({ id, dependencies }) => [id, new Set(dependencies)]));
  }

  addDependents(id, dependentIds) {
    for (const dependentId of dependentIds) this.#dependencies.get(dependentId)?.add(id);
  }

  // For the `edits` that Python has not analysed, a Map from id to code: assume that a cell depends on an edit if it
  // mentions a name that only the edit writes, or if only the edit changes a global setting. This replaces the
  // previous estimate.
  estimateDependents(edits) {
    this.#estimatedDependents.clear();
    for (const { id, source } of this.#cells.filter((cell) => edits.has(cell.id))) {
      const findNewMatches = (pattern) => {
        const originalTexts = new Set(source.match(pattern));
        return [...edits.get(id).replace(/^[ \t]*#.*/gm, "").matchAll(pattern)].filter(([text]) => !originalTexts.has(text));
      };
      const targets = MazeCellGraph.#writePatterns.flatMap(findNewMatches).map(([, target]) => target.replace(/\[.*\]|[.:][^,]*/g, ""));
      const names = targets.join(" ").match(/[\p{ID_Start}_]\p{ID_Continue}*/gu)?.filter((name) => !MazeCellGraph.#ignoredNames.has(name));
      const mention = new RegExp(`(?<![.\\p{ID_Continue}])(${names?.join("|")})(?!\\p{ID_Continue}|=[^=])`, "u");
      const affectsAllCells = findNewMatches(MazeCellGraph.#globalEffectPattern).length > 0;
      const dependents = this.#cells.filter((cell) => affectsAllCells || (names?.length && mention.test(edits.get(cell.id) ?? cell.source)));
      this.#estimatedDependents.set(id, new Set(dependents.map((cell) => cell.id)));
    }
  }

  // The ids of the cell `id` and all that it depends on, in notebook order.
  findClosure(id) {
    const ids = [id];
    for (const { id: earlierId } of this.#cells.slice(0, this.#cells.findIndex((cell) => cell.id === id)).reverse()) {
      const isDependent = (laterId) =>
        this.#dependencies.get(laterId).has(earlierId) || this.#estimatedDependents.get(earlierId)?.has(laterId);
      if (ids.some(isDependent)) ids.unshift(earlierId);
    }
    return ids;
  }

  // Of the cell `id` and all that it depends on, the ids whose code differs between two Maps from id to code.
  findChangedCells(id, oldSources, newSources) {
    return this.findClosure(id).filter((each) => oldSources.get(each) !== newSources.get(each));
  }
};
