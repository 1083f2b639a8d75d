#!/usr/bin/env node
// Usage: sizes.mjs IMAGE FOLDER. Makes a site's sizes of a picture from one upload. Node 18 or later.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const url = process.env.RASTERD_URL ?? "http://localhost:8417";
const headers = { Authorization: `Bearer ${process.env.RASTERD_TOKEN ?? "none"}` };

const icon = { op: "resize", width: 128, height: 128, fit: "cover" };
const spec = {
  outputs: [
    { name: "large", ops: [{ op: "resize", width: 1600 }], format: "jpeg" },
    { name: "icon", ops: [icon], format: "webp" },
  ],
};

// A 503 means that the daemon is busy or restarting, and says how long to wait.
async function post(route, body, retries = 5) {
  const reply = await fetch(url + route, { method: "POST", headers, body });
  if (reply.ok) return reply;
  const problem = await reply.text();
  if (reply.status !== 503 || retries === 0) throw new Error(`${reply.status}: ${problem}`);
  await sleep(1000 * (reply.headers.get("Retry-After") ?? 1));
  return post(route, body, retries - 1);
}

const [image, folder] = process.argv.slice(2);
if (!folder) {
  console.error("Usage: sizes.mjs IMAGE FOLDER");
  process.exit(1);
}
const form = new FormData();
form.set("image", new Blob([await readFile(image)]));
form.set("spec", JSON.stringify(spec));

// Several outputs come back as a form: the part "meta", and a file for each.
const parts = await (await post("/v1/pipeline", form)).formData();
await mkdir(folder, { recursive: true });
for (const [name, file] of parts) {
  if (name === "meta") continue;
  await writeFile(join(folder, basename(file.name)), Buffer.from(await file.arrayBuffer()));
}
