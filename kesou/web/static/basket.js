// Picking without leaving the results. Without this script the same forms lead to the basket.

function show(ids) {
  const picked = new Set(ids);
  document.querySelector("#basket b").textContent = picked.size;
  for (const form of document.querySelectorAll("form.pick:has([name=id])")) {
    const isPicked = new FormData(form).getAll("id").every((id) => picked.has(id));
    const button = form.querySelector("button");
    form.action = `/worksheets/basket/${isPicked ? "remove" : "add"}`;
    button.setAttribute("aria-pressed", isPicked);
    button.textContent = isPicked ? "已加入 ✓" : button.dataset.label;
  }
}

for (const form of document.querySelectorAll("form.pick")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = form.querySelector("button");
    const body = new URLSearchParams(new FormData(form));
    const answer = await fetch(form.action, { method: "POST", body, headers: { accept: "application/json" } }).catch(() => null);
    if (answer?.ok) {
      show((await answer.json()).ids);
      if (!body.has("id")) button.textContent = "已全部加入 ✓";
    } else {
      button.textContent = answer?.status === 422 ? (await answer.json()).detail : "没有加上，请刷新后再试";
    }
  });
}

for (const button of document.querySelectorAll("button.on-change")) {
  button.hidden = true;
  button.form.addEventListener("change", () => button.form.requestSubmit());
}

// A title or class that she has typed is saved before the paper is made.
const [paper, about] = ["word", "describe"].map((name) => document.querySelector(`form[action$="/${name}"]`));
about?.addEventListener("input", () => (about.dataset.unsaved = "yes"));
paper?.addEventListener("submit", async (event) => {
  if (!about?.dataset.unsaved) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(about));
  const answer = await fetch(about.action, { method: "POST", body, headers: { accept: "application/json" } }).catch(() => null);
  if (!answer?.ok) return about.requestSubmit(); // whose page says what is wrong
  delete about.dataset.unsaved;
  paper.requestSubmit(event.submitter);
});

for (const button of document.querySelectorAll("button[data-confirm]")) {
  button.addEventListener("click", (event) => confirm(button.dataset.confirm) || event.preventDefault());
}
