// A problem's copy button. It copies the answer too if that is unfolded: as text with TeX, and as HTML for an editor.

const CONFIRMED_MS = 1500;
const WIDEST = 2000;
const PRINTED_SCALE = 14 / 32; // to the 10.5 points of a paper's text
const SHORTFALL_MS = 6000;
// An editor has none of the page's style sheets.
const STYLES = {
  ".wavy": "text-decoration: underline wavy; text-underline: wave",
  ".double": "text-decoration: underline double; text-underline: double",
  ".boxed": "border: 1px solid",
  ".dots": "font-style: normal; text-emphasis: filled dot; text-emphasis-position: under right; font-emphasize: dot",
};

// An editor cannot be expected to reach this server, so the picture itself goes along, at the size that it is shown.
function embed(copy, picture) {
  if (!picture.naturalWidth) return copy.replaceWith("［缺图］");
  const scale = Math.min(1, WIDEST / picture.naturalWidth);
  const canvas = document.createElement("canvas");
  canvas.width = picture.naturalWidth * scale;
  canvas.height = picture.naturalHeight * scale;
  canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
  const { width, height } = picture.getBoundingClientRect();
  Object.assign(copy, { src: canvas.toDataURL(), width, height });
}

function asHtml(part) {
  // In a document that is not shown, nothing is loaded, so the page's security policy has nothing to refuse.
  const copy = document.implementation.createHTMLDocument().importNode(part, true);
  const pictures = part.querySelectorAll("img");
  copy.querySelectorAll("img").forEach((picture, place) => embed(picture, pictures[place]));
  for (const wrapper of copy.querySelectorAll("mark, a")) wrapper.replaceWith(...wrapper.childNodes);
  for (const formula of copy.querySelectorAll("math")) formula.setAttribute("xmlns", formula.namespaceURI);
  for (const table of copy.querySelectorAll("table")) table.setAttribute("border", "1");
  for (const block of copy.querySelectorAll(".center, .right")) block.setAttribute("align", block.matches(".right") ? "right" : "center");
  for (const option of copy.querySelectorAll(".options > span + span")) option.before("\u3000\u3000");
  for (const note of copy.querySelectorAll(".unread")) note.replaceWith(`［缺${note.textContent}］`);
  // The security policy refuses a style attribute even here, so those are written into the text.
  for (const [selector, style] of Object.entries(STYLES)) {
    for (const marked of copy.querySelectorAll(selector)) marked.dataset.style = style;
  }
  return copy.innerHTML.replace(/(<(?:u|em|span) class="\w+") data-style=/g, "$1 style=");
}

// A picture that cannot be drawn is answered with a stand-in, which says so.
async function isWhole(picture) {
  picture.loading = "eager";
  const [answer] = await Promise.all([fetch(picture.src), picture.decode()]).catch(() => []);
  return Boolean(answer?.ok && !answer.redirected);
}

// A printed passage is copied without the marks of a search, and as wide as it was printed.
async function unmarked(part) {
  const link = part.querySelector(".printed");
  if (!link) return part;
  const [plain, picture] = [part.cloneNode(), Object.assign(new Image(), { src: link.href, alt: part.dataset.text })];
  await picture.decode().catch(() => {});
  [picture.width, picture.height] = [picture.naturalWidth * PRINTED_SCALE, picture.naturalHeight * PRINTED_SCALE];
  plain.append(picture);
  return plain;
}

async function copy(button) {
  // One question of a group goes with their shared text.
  const own = button.closest(".question");
  const shown = [...button.closest(".problem").querySelectorAll(".stem, [open] > .solution")];
  const parts = await Promise.all(shown.filter((part) => !own || (part.closest(".question") ?? own) === own).map(unmarked));
  const pictures = parts.flatMap((part) => [...part.querySelectorAll("img")]);
  const unread = parts.flatMap((part) => [...part.querySelectorAll(".unread")]);
  const missing = unread.length + (await Promise.all(pictures.map(isWhole))).filter((whole) => !whole).length;
  const fill = (event) => {
    event.preventDefault();
    event.clipboardData.setData("text/plain", parts.map((part) => part.dataset.text).join("\n"));
    event.clipboardData.setData("text/html", parts.map(asHtml).join(""));
  };
  // navigator.clipboard does not exist on plain HTTP, which is how a school's network serves this page.
  document.addEventListener("copy", fill);
  button.textContent = !document.execCommand("copy") ? "请再点一次" : missing ? `缺 ${missing} 处图片或公式，其余已复制` : "已复制";
  document.removeEventListener("copy", fill);
  setTimeout(() => (button.textContent = button.dataset.label), missing ? SHORTFALL_MS : CONFIRMED_MS);
}

for (const button of document.querySelectorAll(".copy")) {
  button.hidden = false;
  button.dataset.label = button.textContent;
  button.addEventListener("click", () => copy(button));
}
