"use strict";

// Shows the witness of whichever fixed pixel is pointed at, or reached with the arrow keys.
for (const probe of document.querySelectorAll(".probe")) {
  const { kind, rows, columns, entries } = JSON.parse(probe.dataset.witnesses);
  const viewer = probe.closest(".inputs").querySelector(".witness");
  const cellOf = ([feature]) => [Math.floor(feature / columns), feature % columns];
  let current = 0;

  const mark = (cursor, [row, column]) => {
    cursor.hidden = false;
    cursor.style.cssText = `top: ${(100 * row) / rows}%; left: ${(100 * column) / columns}%;
      height: ${100 / rows}%; width: ${100 / columns}%`;
  };

  const show = (index) => {
    current = index;
    const [feature, words, picture] = entries[index];
    const cell = cellOf(entries[index]);
    for (const cursor of probe.closest(".inputs").querySelectorAll(".cursor")) cursor.hidden = true;
    mark(probe.querySelector(".cursor"), cell);
    const image = viewer.querySelector("img");
    image.hidden = !picture;
    if (picture) {
      image.src = picture;
      mark(viewer.querySelector(".cursor"), cell);
    }
    const place = kind === "image" ? `row ${cell[0]}, column ${cell[1]}` : `entry ${feature}`;
    viewer.querySelector("figcaption").textContent =
      `${probe.dataset.name}, ${place}: ${picture ? "with it freed, " : ""}${words}.`;
  };

  // The nearest fixed pixel in a row above (-1) or below (1).
  const vertical = (direction) => {
    const [row, column] = cellOf(entries[current]);
    const distance = (index) => {
      const [r, c] = cellOf(entries[index]);
      return (r - row) * direction > 0 ? Math.abs(r - row) * columns + Math.abs(c - column) : Infinity;
    };
    return entries.reduce((best, _, index) => (distance(index) < distance(best) ? index : best), current);
  };

  probe.addEventListener("focus", () => show(current));
  probe.addEventListener("pointermove", (event) => {
    const box = probe.getBoundingClientRect();
    const row = Math.floor((rows * (event.clientY - box.top)) / box.height);
    const column = Math.floor((columns * (event.clientX - box.left)) / box.width);
    const index = entries.findIndex(([feature]) => feature === row * columns + column);
    if (index >= 0) show(index);
  });
  probe.addEventListener("keydown", (event) => {
    const target = {
      ArrowLeft: () => Math.max(0, current - 1),
      ArrowRight: () => Math.min(entries.length - 1, current + 1),
      ArrowUp: () => vertical(-1),
      ArrowDown: () => vertical(1),
      Home: () => 0,
      End: () => entries.length - 1,
    }[event.key];
    if (!target) return;
    event.preventDefault();
    show(target());
  });
}
