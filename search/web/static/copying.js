// A problem's copy button. It copies the answer too if that is unfolded: as text with TeX, and as HTML for an editor.

const CONFIRMED_MS = 1500;
const LONGEST_SIDE = 1200;

// An editor cannot be expected to reach this server, so the picture itself goes along, at the size that it is shown.
function embed(copy, picture) {
  if (!picture.naturalWidth) return copy.remove();
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.naturalWidth, picture.naturalHeight));
  const canvas = document.createElement("canvas");
  canvas.width = picture.naturalWidth * scale;
  canvas.height = picture.naturalHeight * scale;
  canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
  Object.assign(copy, { src: canvas.toDataURL(), width: picture.width, height: picture.height });
}

function asHtml(part) {
  // In a document that is not shown, nothing is loaded, so the page's security policy has nothing to refuse.
  const copy = document.implementation.createHTMLDocument().importNode(part, true);
  const pictures = part.querySelectorAll("img");
  copy.querySelectorAll("img").forEach((picture, place) => embed(picture, pictures[place]));
  for (const wrapper of copy.querySelectorAll("mark, a")) wrapper.replaceWith(...wrapper.childNodes);
  for (const formula of copy.querySelectorAll("math")) formula.setAttribute("xmlns", formula.namespaceURI);
  for (const table of copy.querySelectorAll("table")) table.setAttribute("border", "1");
  return copy.innerHTML;
}

async function copy(button) {
  const parts = [...button.closest(".problem").querySelectorAll(".stem, [open] .text")];
  const pictures = parts.flatMap((part) => [...part.querySelectorAll("img")]);
  for (const picture of pictures) picture.loading = "eager";
  await Promise.allSettled(pictures.filter((picture) => !picture.complete).map((picture) => picture.decode()));
  const fill = (event) => {
    event.preventDefault();
    event.clipboardData.setData("text/plain", parts.map((part) => part.dataset.text).join("\n"));
    event.clipboardData.setData("text/html", parts.map(asHtml).join(""));
  };
  // navigator.clipboard does not exist on plain HTTP, which is how a school's network serves this page.
  document.addEventListener("copy", fill);
  button.textContent = document.execCommand("copy") ? "已复制" : "请再点一次";
  document.removeEventListener("copy", fill);
  setTimeout(() => (button.textContent = "复制"), CONFIRMED_MS);
}

for (const button of document.querySelectorAll(".copy")) {
  button.hidden = false;
  button.addEventListener("click", () => copy(button));
}
