const BARS = 100;
const $ = (selector) => document.querySelector(selector);
const cards = [...document.querySelectorAll("figure")].map((node) => ({
  node,
  kind: node.dataset.kind,
  start: +node.dataset.start,
  seconds: +node.dataset.seconds,
  score: +node.dataset.score,
  colour: node.style.getPropertyValue("--colour"),
}));

function show() {
  const kinds = [...document.querySelectorAll(".kind input:checked")].map((box) => box.value);
  const lowest = $("#lowest").value, order = $("#order").value;
  const shown = cards.filter((card) => kinds.includes(card.kind) && 100 * card.score >= lowest);
  shown.sort((a, b) => (order === "start" ? a.start - b.start : b[order] - a[order]) || b.score - a.score);
  $("main").replaceChildren();
  for (const card of shown) $("main").append(card.node);
  $("output").value = `${lowest}%`;
  $("#shown").textContent = `${shown.length.toLocaleString("en")} shown, by the time they start`;
  drawTimeline(shown);
}

function drawTimeline(shown) {
  const bins = Array.from({ length: BARS }, () => []), length = +$("#timeline").dataset.seconds;
  for (const card of shown) bins[Math.min(Math.floor((BARS * card.start) / length), BARS - 1)].push(card);
  const tallest = Math.max(...bins.map((bin) => bin.length));
  $("#timeline").replaceChildren(...bins.map((bin) => {
    const bar = document.createElement("div");
    for (const colour of [...new Set(bin.map((card) => card.colour))].sort()) {
      const share = bin.filter((card) => card.colour === colour).length / tallest;
      const part = bar.appendChild(document.createElement("span"));
      part.style.cssText = `height:${100 * share}%;min-height:2px;background:${colour}`;
    }
    bar.title = `${bin.length} sightings`;
    bar.onclick = () => bin.length && scrollTo(0, bin[0].node.offsetTop - $("header").offsetHeight - 8);
    return bar;
  }));
}

$("form").oninput = show;
show();
