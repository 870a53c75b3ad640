// Keeps the chosen filters in the address, so that a search can be shared or bookmarked.
document.querySelector(".filters").addEventListener("htmx:afterRequest", (event) => {
  const chosen = [...new FormData(event.currentTarget)].filter(([, value]) => value);
  history.replaceState(null, "", chosen.length ? `?${new URLSearchParams(chosen)}` : location.pathname);
});

// On a phone, unused filters would push what a search finds off the screen.
if (matchMedia("(max-width: 52rem)").matches) {
  const used = [...new FormData(document.querySelector(".filters"))].some(([name, value]) => value && name !== "q");
  document.querySelector(".filters details").open = used;
}
