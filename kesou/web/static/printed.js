// A passage's picture takes its own size once it has come. If it cannot, the card says so and opens the text.

const RETRY_MS = 3000;
const MAX_TRIES = 20;

// The passage that a link named stays in view while the pictures above it come, until the reader moves.
let target = document.getElementById(location.hash.slice(1));
for (const type of ["wheel", "touchstart", "keydown", "mousedown"]) addEventListener(type, () => (target = null));

function settle(picture) {
  for (const side of ["width", "height"]) picture.removeAttribute(side);
  target?.scrollIntoView();
}

async function failed(picture) {
  const link = picture.closest(".printed");
  picture.dataset.tries = Number(picture.dataset.tries ?? 0) + 1;
  const answer = await fetch(link.href).catch(() => null);
  // Its figures may be waiting to be screened.
  if ((answer?.ok || answer?.status === 503) && picture.dataset.tries < MAX_TRIES) {
    return setTimeout(() => picture.setAttribute("src", picture.src), RETRY_MS);
  }
  settle(picture);
  const warning = link.parentElement.nextElementSibling;
  if (!warning?.matches(".undrawn")) return; // its alternative text stands in its place
  [link.hidden, warning.hidden, warning.nextElementSibling.open] = [true, false, true];
}

for (const picture of document.querySelectorAll(".printed img")) {
  picture.addEventListener("load", () => settle(picture));
  picture.addEventListener("error", () => failed(picture));
  if (picture.naturalWidth) settle(picture);
  else if (picture.complete && picture.currentSrc) failed(picture);
}
