// Keeps a served report current, with what the reader has opened still open.
let version = "";

// A pane is known by the nearest id and its place below that.
function panes() {
  const counts = {};
  return [...document.querySelectorAll(".scroll, pre")].map((pane) => {
    const id = pane.closest("[id]")?.id;
    return [`${id} ${(counts[id] = (counts[id] ?? 0) + 1)}`, pane];
  });
}

async function refresh() {
  const reply = await fetch("./", { headers: { "If-None-Match": version } }).catch(() => null);
  if (reply?.status === 200 && getSelection().isCollapsed) {
    version = reply.headers.get("ETag");
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const shown of document.querySelectorAll("details[id]")) {
      fresh.getElementById(shown.id)?.toggleAttribute("open", shown.open);
    }
    document.title = fresh.title;
    const scrolled = panes().filter(([, pane]) => pane.scrollTop || pane.scrollLeft);
    const places = new Map(scrolled.map(([key, pane]) => [key, [pane.scrollLeft, pane.scrollTop]]));
    document.body.replaceWith(fresh.body);
    for (const [key, pane] of panes()) if (places.has(key)) pane.scrollTo(...places.get(key));
  }
  document.body.classList.toggle("offline", !reply);
  setTimeout(refresh, 2000);
}

setTimeout(refresh, 2000);
