// A download leaves this page in place, so the page must learn for itself that the wait is over.

const PAUSE_MS = 1000;

let answer;
do {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  answer = await fetch(location.href, { method: "HEAD" }).catch(() => null);
} while (!answer || answer.status === 503);

if (answer.ok) {
  document.querySelector("#screening").hidden = true;
  document.querySelector("#screened").hidden = false;
  document.title = "已开始下载 - 课搜";
}
// This gives the file, or the page that says why not.
location.reload();
