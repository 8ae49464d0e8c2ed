// Runs the reader's code, one job at a time, in a worker that starts with the first job.
// The worker is not the labs': stop() terminates it, and the reader's code may change anything in it.
globalThis.MazeCodeRunner = class {
  #runtime = new MazeRuntime();
  #abortController = new AbortController();
  #queue = Promise.resolve();

  // Queue a job of mazelib.browser.jobs. onStatus receives "queued", "loading" and "running" in turn.
  // Resolves to { outcome, detail }. Statuses and outcomes are message keys of run-messages.html.
  async run(jobName, args, { onStatus, onItem }) {
    if (location.protocol === "file:") return { outcome: "file" };
    const { signal } = this.#abortController;
    onStatus("queued");
    return this.#queue = this.#queue.then(async () => {
      try {
        signal.throwIfAborted();
        onStatus("loading");
        await this.#runtime.start();
        onStatus("running");
        await this.#runtime.run(jobName, args, onItem);
        return { outcome: "finished" };
      } catch (error) {
        if (signal.aborted) return { outcome: "stopped" };
        this.#runtime.stop(error); // the reader's code may have broken the library
        return { outcome: "error", detail: error.message };
      }
    });
  }

  // End the running job, even during start-up, and cancel the queued ones.
  stop() {
    this.#abortController.abort();
    this.#runtime.stop(this.#abortController.signal.reason);
    this.#abortController = new AbortController();
  }
};
