// A figure of Office's shapes takes seconds to draw the first time. A browser has six connections to a server, so such
// figures are asked for one by one, and leave the others to the rest of the page.

async function loadInTurn(pictures) {
  const sources = pictures.map((picture) => picture.src);
  for (const picture of pictures) picture.removeAttribute("src");
  for (const [place, picture] of pictures.entries()) {
    Object.assign(picture, { loading: "eager", src: sources[place] });
    await picture.decode().catch(() => {});
  }
}

loadInTurn([...document.querySelectorAll('.text img[src*="&shapes="]')].filter((picture) => !picture.naturalWidth));
