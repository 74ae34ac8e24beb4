// Dropping files and folders. Each file is a request of its own, so one that is refused holds up no other.

import { UNREACHABLE, reason } from "./site.js";

const AT_ONCE = 3;

const form = document.querySelector("#upload");
const queue = [];
const counts = { all: 0, stored: 0, unchanged: 0, skipped: 0, refused: 0, waiting: 0 };
const audiences = new Map(); // how many files each may read
let senders = 0;

async function* filesIn(entry) {
  if (entry.isFile) {
    yield [await new Promise((resolve, reject) => entry.file(resolve, reject)), entry.fullPath.slice(1)];
    return;
  }
  const reader = entry.createReader();
  // A folder is listed a hundred entries at a time.
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const inner of some) yield* filesIn(inner);
  }
}

function refuse(path, why) {
  form.querySelector(".problems").append(Object.assign(document.createElement("li"), { textContent: `${path}: ${why}` }));
  return "refused";
}

// Nothing was stored. Each choice sends the file again, saying which document it is a version of.
function ask({ doubt, choices }, body) {
  const item = Object.assign(document.createElement("li"), { className: "callout warn" });
  const row = Object.assign(document.createElement("p"), { className: "row" });
  for (const [choice, textContent] of [...Object.entries(choices), ["", "Leave it out"]]) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "secondary small", textContent });
    button.addEventListener("click", () => {
      item.remove();
      counts.waiting--;
      counts.all--;
      body.set("version_of", choice);
      if (choice) enqueue(body);
      else showCounts();
    });
    row.append(button);
  }
  item.append(`${doubt} Nothing is published until you choose.`, row);
  form.querySelector(".questions").append(item);
}

function note(receipt, body) {
  if (receipt.choices) ask(receipt, body);
  if (receipt.readers) audiences.set(receipt.readers, (audiences.get(receipt.readers) ?? 0) + 1);
  return receipt.outcome;
}

async function send(body) {
  try {
    const response = await fetch(form.action, { method: "POST", body, headers: { "HX-Request": "true" } });
    const text = await response.text();
    if (response.redirected) return refuse(body.get("path"), "You are signed out. Sign in and try again.");
    if (response.ok) return note(JSON.parse(text), body);
    return refuse(body.get("path"), reason(response.status, response.headers.get("Content-Type"), text));
  } catch {
    return refuse(body.get("path"), UNREACHABLE);
  }
}

function showCounts() {
  const { all, stored, unchanged, skipped, refused, waiting } = counts;
  const done = stored + unchanged + skipped + refused + waiting;
  const parts = [[stored, "uploaded"], [unchanged, "unchanged"], [skipped, "hidden or temporary, left out"], [refused, "refused"], [waiting, "waiting for your choice"]];
  for (const [readers, count] of audiences) parts.push([count, `readable by ${readers}`]);
  const summary = parts.filter(([count]) => count).map((part) => part.join(" ")).join(" · ");
  form.querySelector("#sending").hidden = false;
  Object.assign(form.querySelector("progress"), { max: all, value: done, hidden: done === all });
  form.querySelector("[role=status]").textContent = done < all ? `Sending ${done + 1} of ${all}` : summary;
}

async function work() {
  for (senders++; queue.length; showCounts()) {
    counts[await send(queue.shift())]++;
    if (!queue.length || counts.stored % 20 === 1) htmx.trigger(document.body, "uploaded");
  }
  senders--;
}

function add(file, path) {
  const body = new FormData(form);
  body.set("file", file);
  body.set("path", path);
  if (path.includes("/")) body.set("in_folder", "");
  enqueue(body);
}

function enqueue(body) {
  queue.push(body);
  counts.all++;
  showCounts();
  if (senders < AT_ONCE) work();
}

if (form) {
  form.addEventListener("change", ({ target }) => {
    if (target.type !== "file") return;
    const files = [...target.files];
    target.value = "";
    for (const file of files) add(file, file.webkitRelativePath || file.name);
  });

  // The whole page takes a drop: one that misses the box would open the file and leave the page.
  addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  addEventListener("dragleave", () => form.classList.remove("over"));
  addEventListener("drop", async (event) => {
    event.preventDefault();
    form.classList.remove("over");
    const dropped = [...event.dataTransfer.items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    for (const [entry, file] of dropped) {
      try {
        if (entry) for await (const found of filesIn(entry)) add(...found);
        else if (file) add(file, file.name);
      } catch {
        refuse(entry.name, "The browser could not read all of it. Use “Choose a folder” instead.");
        showCounts();
      }
    }
  });
  addEventListener("beforeunload", (event) => senders && event.preventDefault());
}
