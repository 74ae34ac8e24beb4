// Trade an e-mail and a password for a Firebase ID token, and sign in with that.

const form = document.querySelector("#firebase");

function refuse(message) {
  Object.assign(form.querySelector("[role=alert]"), { textContent: message, hidden: false });
  form.ariaBusy = null;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  form.ariaBusy = "true";
  const { email, password, token } = form.elements;
  try {
    const response = await fetch(form.dataset.address, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ email: email.value, password: password.value, returnSecureToken: true }),
      referrerPolicy: "origin", // a key may be limited to the sites that use it
    });
    const { idToken, error } = await response.json();
    if (!idToken) {
      const code = error?.message ?? "it asks for a second factor, which this page cannot give";
      const isMismatch = /INVALID_(LOGIN|PASSWORD)|EMAIL_NOT_FOUND/.test(code);
      return refuse(isMismatch ? "That e-mail and password do not match." : `Firebase refused: ${code}.`);
    }
    token.value = idToken;
    form.submit();
  } catch {
    refuse("Firebase cannot be reached. Check your connection and try again.");
  }
});
