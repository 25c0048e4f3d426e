// Keeps a served report current, with what the reader has opened still open.
let version = "";

async function refresh() {
  const reply = await fetch("./", { headers: { "If-None-Match": version } }).catch(() => null);
  if (reply?.status === 200) {
    version = reply.headers.get("ETag");
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const shown of document.querySelectorAll("details[id]")) {
      fresh.getElementById(shown.id)?.toggleAttribute("open", shown.open);
    }
    document.title = fresh.title;
    document.body.replaceWith(fresh.body);
  }
  document.body.classList.toggle("offline", !reply);
  setTimeout(refresh, 2000);
}

setTimeout(refresh, 2000);
