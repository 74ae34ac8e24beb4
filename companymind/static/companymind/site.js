// What every page does: the source sheet, confirmations, errors and waiting states.

const sheet = document.querySelector("#sheet");
const confirmation = document.querySelector("#confirm");
const toast = document.querySelector("#toast");

export const UNREACHABLE = "The server cannot be reached. Check your connection and try again.";

export function report(message) {
  toast.textContent = message;
  toast.showPopover();
}

/** The server's own sentence, unless something in between answered instead. */
export function reason(status, type, body) {
  if (type?.startsWith("text/plain")) return body;
  if (type?.startsWith("application/json")) return JSON.parse(body).error?.message ?? body;
  return status === 403 ? "This page has expired. Load it again." : `The server answered with error ${status}. Try again.`;
}

const on = (name, handler) => document.addEventListener(name, handler);

on("htmx:sendError", () => report(UNREACHABLE));
on("htmx:responseError", ({ detail: { xhr } }) =>
  report(reason(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.responseText)),
);

on("htmx:beforeSwap", ({ detail }) => {
  // A part was asked for, but the session has ended and the reply is the sign-in page.
  if (new URL(detail.xhr.responseURL).pathname === "/sign-in") {
    detail.shouldSwap = false;
    location.reload();
  }
});

on("htmx:afterSwap", ({ target, detail }) => {
  if (target.id === "sheet-content") {
    if (!sheet.open) sheet.showModal();
    sheet.querySelector("mark")?.scrollIntoView({ block: "center" });
  }
  if (detail.target.hasAttribute("data-reload-when-done") && !target.hasAttribute("data-reload-when-done")) {
    location.reload();
  }
  // The button that was pressed went with the part that it was in. The keyboard carries on from the new part.
  if (detail.requestConfig?.triggeringEvent?.isTrusted && document.activeElement === document.body) {
    (target.querySelector("button") ?? target).focus({ preventScroll: true });
  }
});

on("click", async ({ target }) => {
  if (target === sheet) sheet.close();
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  if (target.matches("[data-copy]")) {
    const text = target.previousElementSibling;
    getSelection().selectAllChildren(text);
    await navigator.clipboard?.writeText(text.textContent).then(
      () => (target.textContent = "Copied"),
      () => report("The browser did not allow copying. The text is selected, so copy it yourself."),
    );
  }
});

on("keydown", (event) => {
  if (event.key === "Escape") document.querySelector(".menu[open]")?.removeAttribute("open");
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.matches("[data-enter-sends]")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

on("submit", (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (form.ariaBusy === "true") return event.preventDefault();
  if (form.dataset.confirm && confirmation.returnValue !== "yes") {
    event.preventDefault();
    confirmation.querySelector("p").textContent = form.dataset.confirm;
    confirmation.querySelector(".danger").textContent = submitter.textContent;
    confirmation.onclose = () => {
      if (confirmation.returnValue === "yes") form.requestSubmit(submitter);
      confirmation.returnValue = "";
    };
    return confirmation.showModal();
  }
  // A download leaves this page in place, so nothing would end the wait.
  if (!("downloads" in form.dataset)) form.ariaBusy = "true";
});

// Going back shows a page as it was left.
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

// A page that shows a new secret is the reply to a form. Reloading it must not send that form again.
const listing = document.querySelector("[data-reloads-as]");
if (listing) history.replaceState(null, "", listing.dataset.reloadsAs);
