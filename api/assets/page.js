// The page builds its controls from /v1/operations, so it knows no operation but its first example.

const $ = (id) => document.getElementById(id);
const operationOfStep = new WeakMap();
const untouchedSteps = new WeakSet(); // Just added, so what they lack is no error yet.
let operations = [];
let picture = null;
let outputFormat = "jpeg";
let running = null;
let pendingRun;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showError(message = "") {
  $("error").textContent = message;
  $("error").hidden = !message;
}

function showRunFailure(message) {
  const [, number, complaint] = message.match(/step (\d+) \(\w+\): (.*)/) ?? [];
  const step = steps()[number - 1];
  showError(untouchedSteps.has(step) ? "" : message);
  if (untouchedSteps.has(step)) step.querySelector(".hint").textContent = `To go on: ${complaint}`;
}

async function call(path, options = {}) {
  const token = $("token").value.trim();
  const headers = { Accept: "image/webp,*/*", ...(token && { Authorization: `Bearer ${token}` }) };
  const reply = await fetch(path, { ...options, headers });
  if (reply.ok) return reply;
  if (reply.status === 401) $("login").hidden = false;
  const problem = await reply.json().catch(() => ({ detail: reply.statusText }));
  throw new Error(problem.detail);
}

// The controls

function field(parameter) {
  const fallback = parameter.default ?? (parameter.required ? "required" : "");
  const choices = parameter.type === "boolean" ? ["true", "false"] : parameter.values;
  let input;
  if (choices) {
    const others = choices.filter((choice) => choice !== String(fallback));
    input = element("select", {}, new Option(fallback === "" ? "(default)" : fallback, ""));
    input.append(...others.map((choice) => new Option(choice)));
  } else {
    input = element("input", { placeholder: fallback, autocomplete: "off" });
  }
  input.name = parameter.name;
  return element("label", { title: parameter.help }, parameter.name, input);
}

function stepButton(text, label, action) {
  const button = element("button", { type: "button", ariaLabel: label, title: label }, text);
  button.onclick = () => {
    action();
    (button.isConnected ? button : $("operation")).focus();
    changed();
  };
  return button;
}

function addStep(name) {
  const operation = operations.find((each) => each.name === name);
  const step = element("li");
  step.append(
    element("div", { className: "row" },
      element("b", {}, name),
      stepButton("↑", `Move ${name} up`, () => step.previousElementSibling?.before(step)),
      stepButton("↓", `Move ${name} down`, () => step.nextElementSibling?.after(step)),
      stepButton("×", `Remove ${name}`, () => step.remove())),
    element("p", { className: "muted" }, operation.help),
    element("div", { className: "fields" }, ...operation.parameters.map(field)),
    element("p", { className: "hint muted", role: "status" }));
  operationOfStep.set(step, operation);
  $("steps").append(step);
  return step;
}

// The request

const filledIn = (parent) => [...parent.querySelectorAll("[name]")].filter((input) => input.value);
const steps = () => [...$("steps").children];
const needsOverlay = () => steps().some((step) => operationOfStep.get(step).needs_overlay);
const overlay = () => needsOverlay() && $("overlay").files[0];

function stepText(step) {
  const quote = (text) => (/^[^,:']*$|^[-\d.,]*$/.test(text) ? text : `'${text.replaceAll("'", "''")}'`);
  const values = filledIn(step).map((input) => `${input.name}=${quote(input.value)}`);
  return [operationOfStep.get(step).name, ...values].join(":");
}

function query() {
  const ops = steps().map(stepText).join(",") || "copy";
  const options = filledIn($("options")).map((input) => [input.name, input.value]);
  const escape = (text) => encodeURIComponent(text).replace(/%2C|%3A|%3D/g, decodeURIComponent);
  return [["ops", ops], ...options].map(([name, text]) => `${name}=${escape(text)}`).join("&");
}

function post(route, signal) {
  const body = new FormData();
  body.set("image", picture);
  if (overlay()) body.set("overlay", overlay());
  return call(`v1/${route}?${query()}`, { method: "POST", body, signal });
}

function curlCommand() {
  const shell = (text) => (/^[\w@=./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const part = (name, file) => `-F ${shell(`${name}=@"${file.replace(/["\\]/g, "\\$&")}"`)}`;
  const name = picture?.name ?? "photo.jpg";
  const upload = needsOverlay()
    ? `${part("image", name)} ${part("overlay", overlay()?.name ?? "overlay.png")}`
    : `--data-binary ${shell(`@${name}`)}`;
  const token = $("token").value ? ' -H "Authorization: Bearer $TOKEN"' : "";
  const url = new URL(`v1/pipeline?${query()}`, location.href).href;
  return `curl --fail-with-body${token} ${upload} \\\n  ${shell(url)} -o result.${outputFormat}`;
}

// The result

function showImage(image, blob) {
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(blob);
  image.hidden = false;
}

function describe({ format, width, height, bytes }) {
  return `${width} × ${height}, ${format}, ${Math.ceil(bytes / 1000).toLocaleString()} kB`;
}

// `passes` maps each device to its timing_ms. All bars share one scale.
function showBars(passes) {
  const stagesOf = (timing) => Object.entries(timing).filter(([stage]) => stage !== "total");
  const longest = Math.max(...Object.values(passes).flatMap(stagesOf).map(([, ms]) => ms));
  const row = ([stage, ms]) => {
    const bar = element("div", { className: "bar" });
    bar.style.width = `${(100 * ms) / longest}%`;
    return element("tr", {}, element("th", { scope: "row" }, stage), element("td", {}, bar),
      element("td", {}, `${ms.toFixed(2)} ms`));
  };
  $("bars").replaceChildren(...Object.entries(passes).map(([device, timing]) =>
    element("table", {},
      element("caption", {}, `${device.toUpperCase()}: ${timing.total.toFixed(2)} ms`),
      ...stagesOf(timing).map(row))));
  $("timing").hidden = false;
}

function showResult(meta, blob) {
  const { format, placeholder } = meta.outputs[0];
  outputFormat = format;
  showImage($("after"), blob);
  $("after").hidden = Boolean(placeholder);
  Object.assign($("download"), { href: $("after").src, download: `result.${outputFormat}`, hidden: false });
  $("before-note").textContent = describe(meta.input);
  $("after-note").textContent = placeholder ?? describe(meta.outputs[0]);
  $("warnings").replaceChildren(...(meta.warnings ?? []).map((text) => element("li", {}, text)));
  $("curl").textContent = curlCommand();
  $("verdict").textContent = "";
  $("results").classList.remove("stale");
  showBars({ [meta.device]: meta.timing_ms });
}

// Only the latest request may change the page.
async function attempt(action, showFailure = showError) {
  running?.abort();
  running = new AbortController();
  try {
    await action(running.signal);
    showError();
  } catch (error) {
    if (error.name !== "AbortError") showFailure(error.message);
  }
}

async function run(signal) {
  $("results").classList.add("stale");
  const reply = await post("pipeline", signal);
  showResult(JSON.parse(reply.headers.get("X-Rasterd-Meta")), await reply.blob());
}

async function compare(signal) {
  clearTimeout(pendingRun);
  await run(signal);
  const { cpu, gpu, speedup, largest_difference } = await (await post("benchmark", signal)).json();
  showBars({ cpu: cpu.timing_ms, ...(gpu && { gpu: gpu.timing_ms }) });
  $("verdict").textContent = gpu
    ? `GPU speed-up: ${speedup.kernel.toFixed(1)}× on the kernels, ${speedup.total.toFixed(1)}× in all. ` +
      `Largest pixel difference: ${largest_difference}.`
    : "The GPU could not take this request, so there is only the CPU to show.";
}

function changed() {
  for (const hint of $("steps").querySelectorAll(".hint")) hint.replaceChildren();
  $("overlay-field").hidden = !needsOverlay();
  $("curl").textContent = curlCommand();
  clearTimeout(pendingRun);
  if (picture) pendingRun = setTimeout(attempt, 150, run, showRunFailure);
}

async function usePicture(file) {
  if (!file) return;
  picture = file;
  $("file-name").textContent = file.name;
  $("before-note").textContent = "";
  showImage($("before"), file);
  changed();
  // The daemon converts what the browser cannot show, such as HEIC. If it fails, run() says why.
  await $("before").decode().catch(async () => {
    $("before").hidden = true;
    const reply = await call("v1/resize?width=1600&format=auto", { method: "POST", body: file });
    const converted = await reply.blob();
    if (picture === file) showImage($("before"), converted);
  }).catch(() => {});
}

function useSample() {
  const canvas = element("canvas", { width: 1920, height: 1280 });
  const pen = canvas.getContext("2d");
  const sky = pen.createLinearGradient(0, 0, 0, 900);
  sky.addColorStop(0, "#27408b");
  sky.addColorStop(1, "#ffb36b");
  pen.fillStyle = sky;
  pen.fillRect(0, 0, 1920, 1280);
  pen.fillStyle = "#fff4c7";
  pen.arc(1350, 520, 150, 0, 2 * Math.PI);
  pen.fill();
  ["#8a5a83", "#54406e", "#1f2340"].forEach((color, ridge) => {
    pen.beginPath();
    pen.moveTo(0, 1280);
    for (let x = 0; x <= 1920; x += 8) {
      pen.lineTo(x, 720 + 190 * ridge + 90 * Math.sin(x / 210 + 2 * ridge) + 22 * Math.sin(x / 47 + ridge));
    }
    pen.lineTo(1920, 1280);
    pen.fillStyle = color;
    pen.fill();
  });
  canvas.toBlob((blob) => usePicture(new File([blob], "sample.jpg")), "image/jpeg", 0.9);
}

async function start() {
  const [catalog, stats] = await Promise.all(
    ["v1/operations", "v1/stats"].map(async (path) => (await call(path)).json()));
  $("login").hidden = true;
  if (operations.length === 0) {
    operations = catalog.operations;
    $("operation").append(...operations.map(({ name }) => new Option(name)));
    $("options").append(...catalog.options.filter(({ name }) => name !== "reply").map(field));
    addStep("resize").querySelector("[name=width]").value = 512;
  }
  $("device").textContent = `${stats.device === "gpu" ? stats.device_note : "CPU"}, ${stats.workers} workers`;
  $("compare").hidden = stats.device !== "gpu";
  $("app").hidden = false;
  changed();
}

$("login").onsubmit = (event) => {
  event.preventDefault();
  attempt(start);
};
$("controls").onsubmit = (event) => event.preventDefault();
$("controls").oninput = (event) => {
  untouchedSteps.delete(event.target.closest("li"));
  if (event.target !== $("operation")) changed();
};
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  usePicture($("file").files[0]);
  $("file").value = ""; // Or choosing the same file later would count as no change.
};
$("sample").onclick = useSample;
$("compare").onclick = () => attempt(compare);
$("add").onclick = () => {
  const step = addStep($("operation").value);
  untouchedSteps.add(step);
  step.querySelector("[name]")?.focus();
  changed();
};
$("copy").onclick = () => {
  // Pages on plain HTTP have no clipboard, so the command is selected as well.
  getSelection().selectAllChildren($("curl"));
  navigator.clipboard?.writeText($("curl").textContent);
};
document.onpaste = (event) => usePicture(event.clipboardData.files[0]);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (event.target === $("overlay")) return;
  event.preventDefault();
  usePicture(event.dataTransfer.files[0]);
};
attempt(start);
