// Runs mazelib in Pyodide. Jobs are Python generators, advanced round-robin so that messages are handled between steps.
const jobs = new Map();
const scheduler = new MessageChannel(); // unlike setTimeout, it adds no delay
let startJob, isScheduled = false;

async function download(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`${url.pathname.split("/").pop()} gave HTTP ${response.status}`);
  return response;
}

async function downloadTar(url) {
  const { body } = await download(url);
  return new Response(body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

// Synchronous, because Python calls it, for files that few readers need.
function downloadSync(url, responseType) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.responseType = responseType;
  request.send();
  if (request.status !== 200) throw new Error(`${url} gave HTTP ${request.status}`);
  return request.response;
}

// The archives come from node/pack.py. Python starts while NumPy and mazelib are still downloading.
async function loadPython(vendor, language) {
  const importModule = (name) => import(new URL(name, vendor));
  const [loader, core, nanotar] = ["pyodide.js", "pyodide.asm.js", "nanotar.js"].map(importModule);
  const stdlib = downloadTar(new URL("stdlib.tgz", vendor));
  const extractTar = (FS, { parseTar }, tar) => {
    for (const { name, data = new Uint8Array() } of parseTar(tar)) {
      FS.mkdirTree(`/${name.slice(0, name.lastIndexOf("/"))}`);
      FS.writeFile(`/${name}`, data, { canOwn: true });
    }
  };
  const startPyodide = async () => (await loader).loadPyodide({
    indexURL: vendor,
    // By default Pyodide would import its second module under the name pyodide.asm.mjs.
    createPyodideModule: async (settings) => (await core).default(settings),
    // Files import faster than a zip file's entries, so the zip file is empty.
    stdLibURL: "data:,",
    env: { PYTHONPATH: "/stdlib" },
    fsInit: async (FS) => extractTar(FS, await nanotar, await stdlib),
  });
  const [pyodide, catalog, archives] = await Promise.all([
    startPyodide(),
    language !== "en" && download(new URL(`${language}.zip`, import.meta.url)).then((file) => file.arrayBuffer()),
    Promise.all([new URL("numpy.tgz", vendor), new URL("mazelib.tgz", import.meta.url)].map(downloadTar)),
    // Pyodide hangs if one of these fails.
    stdlib,
    nanotar,
    download(new URL("pyodide.asm.wasm", vendor), { method: "HEAD" }),
  ]);
  const extractArchive = extractTar.bind(null, pyodide.FS, await nanotar);
  const extractDir = pyodide.FS.cwd();
  const unpackZip = (archive) => pyodide.unpackArchive(archive, "zip", { extractDir });
  archives.forEach(extractArchive);
  if (catalog) unpackZip(catalog);
  pyodide.registerJsModule("vendor_files", {
    read_text: (name) => downloadSync(new URL(name, vendor), "text"),
    read_bytes: (name) => downloadSync(new URL(name, vendor), "arraybuffer"),
    extract_tar: (bytes) => extractArchive(bytes.toJs()),
    unpack_archive: (name) => unpackZip(downloadSync(new URL(name, import.meta.url), "arraybuffer")),
  });
  pyodide.runPython("import sys; sys.path_importer_cache.clear()"); // it lists the directories before extraction
  pyodide.pyimport("mazelib.language").use(language);
  startJob = pyodide.pyimport("mazelib.browser.jobs").start_job;
  pyodide.runPython("import gc; gc.freeze(); gc.enable()"); // node/sitecustomize.py disabled it
}

function finishJob(id, error) {
  jobs.get(id)?.destroy();
  jobs.delete(id);
  postMessage({ id, error: error?.message.trim().split("\n").pop(), fatal: error?.pyodide_fatal_error });
}

function scheduleStep() {
  if (jobs.size && !isScheduled) scheduler.port2.postMessage((isScheduled = true));
}

scheduler.port1.onmessage = () => {
  isScheduled = false;
  for (const id of jobs.keys()) stepJob(id);
  scheduleStep();
};

function stepJob(id) {
  try {
    const { done, value } = jobs.get(id).next();
    if (done) finishJob(id);
    else postMessage({ id, item: value });
  } catch (error) {
    finishJob(id, error);
  }
}

onmessage = ({ data: { vendor, language, id, jobName, args } }) => {
  if (vendor) {
    loadPython(vendor, language).then(() => postMessage({}), (error) => postMessage({ error: error.message, fatal: true }));
  } else if (jobName) {
    jobs.set(id, startJob(jobName, args, (item) => postMessage({ id, item })));
    stepJob(id); // immediately, so that a job cancelled during a slider drag still yields one picture
    scheduleStep();
  } else if (jobs.has(id)) {
    finishJob(id);
  }
};
