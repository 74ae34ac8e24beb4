// While a question is being answered, show the passages that are being read for it.

const PATIENCE_MILLISECONDS = 120; // most answers from the graph come sooner

const composer = document.querySelector("#composer");
const passages = document.querySelector("#passages");
let timer, sent;

composer?.addEventListener("htmx:beforeRequest", ({ target }) => {
  if (target !== composer) return;
  sent = composer.elements.question.value;
  passages.replaceChildren();
  passages.hidden = false;
  timer = setTimeout(() => htmx.trigger(passages, "asking"), PATIENCE_MILLISECONDS);
});

composer?.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (target !== composer) return;
  clearTimeout(timer);
  passages.hidden = true; // they may still be on their way
  if (!detail.xhr.status || detail.xhr.status >= 400) return;
  const field = composer.elements.question;
  if (field.value.startsWith(sent)) field.value = field.value.slice(sent.length).trimStart(); // the rest was typed since
  field.defaultValue = "";
  keepChosenPath();
});

/** It becomes a ticked box, so that another can be added. */
function keepChosenPath() {
  const field = composer.querySelector("input[list]");
  if (!field.value.trim()) return;
  const box = Object.assign(document.createElement("input"), { type: "checkbox", name: "within", checked: true });
  const label = document.createElement("label");
  label.append(box, ` ${(box.value = field.value.trim())}`);
  field.before(label);
  field.value = "";
}

composer?.querySelector("input[list]").addEventListener("change", keepChosenPath);
