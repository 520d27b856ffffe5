// Searching with a photo: from the camera button or a paste, to text that can be edited. A drag crops it to one problem.

const dialog = document.querySelector("#photo");
const [canvas, status, text, chooser] = ["canvas", "p", "textarea", "input"].map((name) => dialog.querySelector(name));
const camera = document.querySelector("#camera");
const MAX_BYTES = Number(dialog.dataset.maxBytes);
const LONGEST_SIDE = 2400; // pixels that are sent; a phone's photo shrinks to a tenth of its bytes
const LEAST_CROP = 20; // pixels on the screen
const REFUSALS = {
  413: `图片超过 ${MAX_BYTES >> 20} MB，请裁剪后再试。`,
  422: "没有认出文字。请离近一些、在光线好的地方重拍。",
  429: "正在识别的照片太多，请稍后再试。",
};
let photo;
let request;
let corner;

async function open(file) {
  if (!dialog.open) dialog.showModal();
  // The server reads formats that a browser may not, such as HEIC and TIFF.
  photo = await createImageBitmap(file).catch(() => null);
  canvas.hidden = !photo;
  if (!photo) return read(file);
  const scale = Math.min(1, LONGEST_SIDE / Math.max(photo.width, photo.height));
  canvas.width = Math.ceil(photo.width * scale);
  canvas.height = Math.ceil(photo.height * scale);
  readPart([0, 0, canvas.width, canvas.height]);
}

function draw(box) {
  const context = canvas.getContext("2d");
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(photo, 0, 0, canvas.width, canvas.height);
  const outside = new Path2D();
  outside.rect(0, 0, canvas.width, canvas.height);
  outside.rect(...box);
  context.fillStyle = "#0007";
  context.fill(outside, "evenodd");
}

function readPart(box) {
  draw(box);
  const [left, top, width, height] = box;
  const part = Object.assign(document.createElement("canvas"), { width, height });
  part.getContext("2d").drawImage(canvas, -left, -top);
  part.toBlob(read, "image/jpeg", 0.92);
}

async function read(picture) {
  request?.abort();
  text.value = "";
  if (picture.size > MAX_BYTES) return (status.textContent = REFUSALS[413]);
  request = new AbortController();
  status.textContent = "正在识别文字…";
  try {
    const answer = await fetch("/api/photo", { method: "POST", body: picture, signal: request.signal });
    if (!answer.ok) return (status.textContent = REFUSALS[answer.status] ?? "识别失败，请再试一次。");
    text.value = (await answer.json()).query;
    status.textContent = `请核对文字，可以直接修改。${photo ? "照片里有几道题时，在照片上拖出一道。" : ""}`;
  } catch (error) {
    if (error.name !== "AbortError") status.textContent = "连不上服务器，请再试一次。";
  }
}

function pointOf(event) {
  const shown = canvas.getBoundingClientRect();
  const within = (share) => Math.min(Math.max(share, 0), 1);
  const [x, y] = [(event.clientX - shown.left) / shown.width, (event.clientY - shown.top) / shown.height].map(within);
  return [Math.round(x * canvas.width), Math.round(y * canvas.height)];
}

// The box from where the drag began, or nothing while it is no more than a tap.
function dragged(event) {
  if (!corner) return null;
  const [x, y] = pointOf(event);
  const [width, height] = [Math.abs(x - corner[0]), Math.abs(y - corner[1])];
  const least = (LEAST_CROP * canvas.width) / canvas.clientWidth;
  return width > least && height ? [Math.min(x, corner[0]), Math.min(y, corner[1]), width, height] : null;
}

canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  corner = pointOf(event);
});
canvas.addEventListener("pointermove", (event) => dragged(event) && draw(dragged(event)));
canvas.addEventListener("pointerup", (event) => {
  if (dragged(event)) readPart(dragged(event));
  corner = null;
});

camera.hidden = false;
camera.addEventListener("click", () => chooser.click());
chooser.addEventListener("change", () => {
  if (chooser.files.length) open(chooser.files[0]);
  chooser.value = "";
});
dialog.addEventListener("close", () => request?.abort());

// Word puts a picture of the copied text beside the text, and then the text is meant.
document.addEventListener("paste", (event) => {
  const picture = [...event.clipboardData.files].find((file) => file.type.startsWith("image/"));
  const words = event.clipboardData.getData("text/plain").trim();
  if (!picture || (words && words !== picture.name)) return;
  event.preventDefault();
  open(picture);
});
