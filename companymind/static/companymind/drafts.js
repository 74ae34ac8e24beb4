// What someone typed outlasts a refusal, and in a field with `data-draft` any new page. It stays in this tab, and only
// until the next page is shown. A form with `autocomplete="off"`, as one for credentials has, is never kept.

const take = (key) => {
  const kept = JSON.parse(sessionStorage.getItem(key));
  sessionStorage.removeItem(key);
  return kept;
};

const typedIn = (form) => [...form.querySelectorAll("textarea, select, input:not([type=hidden], [type=password], [type=file])")];

/** A page may hold the same form once for each plan or task. Its hidden fields tell them apart. */
function identity(form) {
  const hidden = form.querySelectorAll("[type=hidden]:not([name=csrfmiddlewaretoken])");
  return [form.getAttribute("action"), ...[...hidden].map((field) => field.value)].join(" ");
}

document.addEventListener("submit", ({ target: form }) => {
  if (!form.matches("[method=post]:not([hx-post], [autocomplete=off])")) return;
  const fields = typedIn(form).map(({ name, value, checked }) => ({ name, value, checked }));
  sessionStorage.setItem("sent", JSON.stringify({ form: identity(form), fields }));
});

addEventListener("pagehide", () => {
  const edited = [...document.querySelectorAll("[data-draft]")].filter((field) => field.value !== field.defaultValue);
  sessionStorage.setItem("drafts", JSON.stringify(edited.map((field) => [field.dataset.draft, field.value])));
});

function restoreRefused(sent) {
  const form = [...document.forms].find((form) => identity(form) === sent.form);
  if (!form || !document.querySelector("[role=alert].bad")) return;
  for (const field of typedIn(form)) {
    const isBox = ["checkbox", "radio"].includes(field.type);
    const was = sent.fields.find(({ name, value }) => name === field.name && (!isBox || value === field.value));
    if (was) Object.assign(field, isBox ? { checked: was.checked } : { value: was.value });
  }
  form.closest("details")?.setAttribute("open", "");
}

const sent = take("sent");
if (sent) restoreRefused(sent);

const drafts = new Map(take("drafts"));
for (const field of document.querySelectorAll("[data-draft]")) {
  if (drafts.has(field.dataset.draft) && field.value === field.defaultValue) field.value = drafts.get(field.dataset.draft);
}
