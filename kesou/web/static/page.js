// Searching, filtering, reading and downloading all work without these scripts.

import "./basket.js";
import "./copying.js";
import "./photo.js";
import "./printed.js";
import "./suggestions.js";

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && location.hash === "#facets") location.replace("#");
  if (event.key !== "/" || event.target.matches("input, textarea") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  document.querySelector("#q").select();
  document.querySelector("#q").focus();
});

// Firefox ignores `ping`, so where scripts run they report in its place.
for (const link of document.querySelectorAll("a[ping]")) {
  const address = link.getAttribute("ping");
  const report = (event) => event.button < 2 && navigator.sendBeacon(address);
  link.removeAttribute("ping");
  link.addEventListener("click", report);
  link.addEventListener("auxclick", report);
}
