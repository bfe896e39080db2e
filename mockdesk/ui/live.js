// Keep a page of /ui current, and sign in and out. This runs after the report's scripts, in the same module.

const home = $(".brand").pathname;
const post = (path, body) => fetch(`${home}/${path}`, { method: "POST", body });

async function signIn(secret) {
  const response = await post("sign-in", secret).catch(() => null);
  if (response?.ok) return location.reload();
  const problem = response?.status === 401 ? (await response.json()).error.message : "The server does not answer.";
  fill($("#refusal"), problem).hidden = false;
}

function useLink() {
  const pass = new URLSearchParams(location.hash.slice(1)).get("pass");
  if (!pass) return;
  history.replaceState(null, "", location.pathname);
  if ($("#sign-in")) signIn(pass);
}

/** Take in a newer copy of this page, and leave the reader's focus and scrolling where they were. */
function redraw(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const focused = document.activeElement.getAttribute("href");
  const scrolled = [...document.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
  if ($(".more[open]")) $(".more", fresh).open = true;
  $("#overview").replaceChildren(...$("#overview", fresh).childNodes);
  document.querySelectorAll(".scroll").forEach((box, index) => (box.scrollLeft = scrolled[index] ?? 0));
  if ($("#listing")) {
    for (const data of ["#listing", "#stories"]) $(data).textContent = $(data, fresh).textContent;
    readListing();
    route(false);
  }
  if (focused && document.activeElement === document.body) {
    const links = [...document.querySelectorAll("main > :not([hidden]) a")];
    links.find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
  }
}

function showPulse(text) {
  if ($("#pulse").textContent !== text) fill($("#pulse"), text);
}

async function watch(version) {
  for (let took = 0; ; ) {
    // A page that is slow to build is asked for less often, so that watching a run does not slow it.
    await new Promise((wake) => setTimeout(wake, Math.max(1000, 5 * took)));
    if (document.hidden || $("#pause").ariaPressed === "true") continue;
    const began = performance.now();
    try {
      const response = await fetch(location.href, { headers: { "If-None-Match": version } });
      if (response.status === 401) return location.reload();
      if (response.ok) {
        redraw(await response.text());
        version = response.headers.get("ETag");
      }
      showPulse(response.ok || response.status === 304 ? "Live" : "Not available");
    } catch {
      showPulse("Reconnecting");
    }
    took = performance.now() - began;
  }
}

useLink();
addEventListener("hashchange", useLink);
$("#sign-in")?.addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(event.target.elements.key.value);
});
if ($("#pulse")) {
  $("#sign-out").onclick = () => post("sign-out").then(() => location.reload());
  $("#pause").onclick = ({ target }) => {
    target.ariaPressed = target.ariaPressed !== "true";
    showPulse(target.ariaPressed === "true" ? "Paused" : "Live");
  };
  watch(`"${$("#pulse").dataset.version}"`);
}
