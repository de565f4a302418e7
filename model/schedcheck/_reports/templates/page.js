"use strict";
const last = Number(document.body.dataset.steps);
const firstLooping = Number(document.body.dataset.loop);
const timeline = document.querySelector(".timeline");
const back = document.getElementById("back");
const next = document.getElementById("next");

function current() {
  const linked = /^#step-(\d+)$/.exec(location.hash);
  return linked ? Math.min(Number(linked[1]), last) : 0;
}

function show() {
  const step = current();
  document.querySelectorAll(".step").forEach((panel, n) => (panel.hidden = n !== step));
  for (const each of document.querySelectorAll("[data-step]")) {
    each.classList.toggle("current", Number(each.dataset.step) === step);
  }
  back.disabled = step === 0;
  next.disabled = step === last && firstLooping > last;
  const column = timeline.querySelector("th.current");
  timeline.scrollLeft = column.offsetLeft - (timeline.clientWidth - column.offsetWidth) / 2;
}

// Stepping replaces the address, so that the browser's Back button still leaves the page.
function go(step) {
  location.replace("#step-" + step);
  show();
}

const moves = {
  ArrowLeft: () => Math.max(current() - 1, 0),
  ArrowRight: () => (current() < last ? current() + 1 : Math.min(firstLooping, last)),
  Home: () => 0,
  End: () => last,
};

addEventListener("keydown", (event) => {
  if (event.key in moves && !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(moves[event.key]());
  }
});
addEventListener("hashchange", show);
back.onclick = () => go(moves.ArrowLeft());
next.onclick = () => go(moves.ArrowRight());
timeline.onclick = (event) => {
  const cell = event.target.closest("td[data-step]");
  if (cell) go(cell.dataset.step);
};
document.querySelector("nav").hidden = false;
show();
