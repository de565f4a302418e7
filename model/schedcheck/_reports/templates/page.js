"use strict";
const last = Number(document.body.dataset.steps);
const firstLooping = Number(document.body.dataset.loop);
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
  for (const column of document.querySelectorAll(".timeline th.current")) {
    // The names stay in place, so the column is centred in what they leave.
    const timeline = column.closest(".timeline");
    const names = timeline.querySelector(".lane").offsetWidth;
    timeline.scrollLeft = column.offsetLeft - (timeline.clientWidth + names - column.offsetWidth) / 2;
  }
}

function bringIntoView(panel) {
  const { top, height } = panel.getBoundingClientRect();
  if (top < 0 || top + Math.min(height, innerHeight / 2) > innerHeight) {
    scrollBy(0, top - document.querySelector("nav").offsetHeight - 24);
  }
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
addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#step-"]');
  const step = link ? link.hash.slice("#step-".length) : event.target.closest("[data-step]")?.dataset.step;
  if (step === undefined || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(step);
  const side = event.target.closest("[data-side]")?.dataset.side ?? 0;
  bringIntoView(document.getElementById("panel-" + current()).children[side]);
});
document.querySelector("nav").hidden = false;
show();
