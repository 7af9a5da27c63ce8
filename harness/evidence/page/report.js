// Draws each test's timeline and log. Text from a pool reaches the page only as textContent or a title.
"use strict";

const LANE_HEIGHT = 26;
const LINE_HEIGHT = 20;
const MAX_ROWS_IN_VIEW = 16;
const MAX_LINE_LENGTH = 600;
const TICK_STEPS = [10, 50, 100, 200, 500, ...[1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600].map((s) => s * 1000)];

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function clock(time, withMilliseconds = true) {
  return new Date(time).toISOString().slice(11, withMilliseconds ? 23 : 19);
}

/** Keeps only the rows in view in the document, so that their number does not matter. */
class LongList {
  constructor(box, rowHeight, render) {
    Object.assign(this, { box, rowHeight, render, items: [], spacer: element("div", "spacer") });
    box.append(this.spacer);
    box.addEventListener("scroll", () => this.draw());
  }

  show(items) {
    this.items = items;
    this.spacer.style.height = `${items.length * this.rowHeight}px`;
    this.draw();
  }

  scrollTo(index) {
    this.box.scrollTop = index * this.rowHeight;
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.box.scrollTop / this.rowHeight) - 2);
    const rows = this.items.slice(first, first + MAX_ROWS_IN_VIEW + 4).map(this.render);
    rows.forEach((row, n) => (row.style.top = `${(first + n) * this.rowHeight}px`));
    this.spacer.replaceChildren(...rows);
  }
}

class Log {
  constructor(root, { rows, lanes, failure }) {
    Object.assign(this, { rows, lanes, failure, current: null });
    for (const part of ["filter", "lane", "source", "notable", "count"]) {
      this[part] = root.querySelector(`.log-${part}`);
    }
    this.chosen = root.querySelector(".chosen");
    this.list = new LongList(root.querySelector(".log"), LINE_HEIGHT, (row) => this.line(row));
    lanes.forEach((lane) => this.lane.add(new Option(`${lane.label} ${lane.detail}`, lane.number)));
    [...new Set(rows.map((row) => row.source))].sort().forEach((name) => this.source.add(new Option(name)));
    for (const control of [this.filter, this.lane, this.source, this.notable]) {
      control.addEventListener("input", () => this.apply());
    }
    this.apply();
  }

  apply() {
    const words = this.filter.value.toLowerCase();
    const [lane, source, notable] = [this.lane.value, this.source.value, this.notable.checked];
    const kept = this.rows.filter(
      (row) =>
        (!lane || row.lane === Number(lane)) &&
        (!source || row.source === source) &&
        (!notable || row.tone !== "log") &&
        (!words || (row.lowered ??= `${row.source} ${row.text}`.toLowerCase()).includes(words)),
    );
    this.list.show(kept);
    this.count.textContent = `${kept.length} of ${this.rows.length} lines`;
  }

  onlyLane(lane) {
    this.lane.value = this.lane.value === String(lane.number) ? "" : lane.number;
    this.apply();
  }

  goTo(time) {
    const index = this.list.items.findIndex((row) => row.time >= time);
    this.list.scrollTo(index < 0 ? this.list.items.length : index);
  }

  reveal(row) {
    if (!this.list.items.includes(row)) {
      this.filter.value = this.lane.value = this.source.value = "";
      this.notable.checked = false;
      this.apply();
    }
    this.list.scrollTo(this.list.items.indexOf(row) - 3);
    this.choose(row);
  }

  choose(row) {
    this.current = row;
    this.chosen.textContent = row.text || row.source;
    this.chosen.hidden = false;
    this.list.draw();
  }

  line(row) {
    const line = element("div", `line ${row.tone}`);
    line.classList.toggle("current", row === this.current);
    line.classList.toggle("awaited", row.time >= this.failure?.start && row.time <= this.failure?.end);
    // The first column already tells the time.
    const words = row.text.slice(0, MAX_LINE_LENGTH).replace(/^(\d{3} \(\S+\) )?[\d/-]{5,10}[ T][\d:.]{8,12} /, "");
    line.append(
      element("time", "", clock(row.time)),
      element("span", "where", this.lanes[row.lane].label),
      element("span", "source", row.source),
      element("span", "text", words.replace(/\s*\n\s*/g, "  ")),
    );
    line.addEventListener("click", () => getSelection().isCollapsed && this.choose(row));
    return line;
  }
}

class Chart {
  constructor(root, { rows, lanes, failure, end }, log) {
    Object.assign(this, { failure, log });
    this.faults = lanes.flatMap((lane) => lane.spans.filter((span) => span.kind === "fault"));
    this.axis = root.querySelector(".axis .track");
    this.expectation = root.querySelector(".expectation .track");
    this.expectation.parentElement.hidden = !failure;
    this.list = new LongList(root.querySelector(".lanes"), LANE_HEIGHT, (lane) => this.lane(lane));

    const firstAction = rows.find((row) => !["log", "complaint"].includes(row.tone));
    const began = Math.min(firstAction?.time ?? Infinity, failure?.start ?? Infinity);
    const earliest = Math.min(rows[0]?.time ?? end, began);
    const wholeTest = () => this.zoom(began < end - 500 ? began : earliest, end, 0.02);
    root.querySelector(".zoom-test").addEventListener("click", wholeTest);
    root.querySelector(".zoom-all").addEventListener("click", () => {
      this.zoom(earliest, Math.max(end, rows.at(-1)?.time ?? end), 0.02);
    });
    root.querySelector(".lane-filter").addEventListener("input", ({ target }) => {
      this.list.show(lanes.filter((lane) => lane.label.includes(target.value.trim())));
    });
    this.zoomOnDrag(root.querySelector(".chart"), root.querySelector(".brush"));
    wholeTest();
    this.list.show(lanes);
    const isTrouble = (row) => ["complaint", "setback"].includes(row.tone) && row.time >= began;
    if (failure) log.goTo((rows.find(isTrouble) ?? { time: failure.start }).time);
  }

  zoom(start, end, margin = 0) {
    const length = Math.max(end - start, 20);
    this.start = start - length * margin;
    this.length = length * (1 + 2 * margin);
    this.drawAxis();
    this.expectation.replaceChildren(...this.spans(this.failure ? [this.failure] : [], "span"));
    this.list.draw();
    this.log.goTo(start);
  }

  zoomOnDrag(chart, brush) {
    chart.addEventListener("pointerdown", (down) => {
      if (down.button || !down.target.closest(".track")) return;
      const track = this.axis.getBoundingClientRect();
      const edges = (event) =>
        [down.clientX, event.clientX].map((x) => Math.min(Math.max(x, track.left), track.right)).sort((a, b) => a - b);
      const move = (event) => {
        const [left, right] = edges(event);
        brush.hidden = false;
        brush.style.left = `${left - chart.getBoundingClientRect().left}px`;
        brush.style.width = `${right - left}px`;
      };
      const finish = (event) => {
        removeEventListener("pointermove", move);
        brush.hidden = true;
        const [left, right] = edges(event);
        const timeAt = (x) => this.start + ((x - track.left) / track.width) * this.length;
        if (right - left > 5) this.zoom(timeAt(left), timeAt(right));
      };
      addEventListener("pointermove", move);
      addEventListener("pointerup", finish, { once: true });
    });
  }

  percent(time) {
    return (100 * (time - this.start)) / this.length;
  }

  drawAxis() {
    const wanted = this.length / 9;
    const longest = TICK_STEPS.at(-1);
    const step = TICK_STEPS.find((ms) => ms >= wanted) ?? Math.ceil(wanted / longest) * longest;
    this.axis.replaceChildren();
    for (let time = Math.ceil(this.start / step) * step; this.percent(time) < 95; time += step) {
      const tick = element("span", "tick", clock(time, step < 1000));
      tick.style.left = `${this.percent(time)}%`;
      this.axis.append(tick);
    }
  }

  /** Of things that would cover each other, only the first is drawn. */
  distinct(items, timeOf, kindOf) {
    const taken = new Set();
    return items.filter((item) => {
      const place = `${Math.round(this.percent(timeOf(item)) * 4)} ${kindOf(item)}`;
      return !taken.has(place) && taken.add(place);
    });
  }

  spans(spans, className) {
    const inView = spans.filter((span) => this.percent(span.end) >= 0 && this.percent(span.start) <= 100);
    const reach = (span) => `${span.kind} ${Math.round(this.percent(span.end) * 4)}`;
    return this.distinct(inView, (span) => span.start, reach).map((span) => {
      const left = Math.max(this.percent(span.start), 0);
      const width = Math.min(this.percent(span.end), 100) - left;
      const hasRoom = className === "span" && width > 5;
      const box = element("div", `${className} ${span.kind}`, hasRoom ? span.text : "");
      box.style.left = `${left}%`;
      box.style.width = `${width}%`;
      box.title = `${span.text}\n${clock(span.start)} to ${clock(span.end)}`;
      return box;
    });
  }

  /** The faults as stretches that do not overlap, so that a hundred at once shade no darker than one. */
  get faultyStretches() {
    const merge = (stretches, span) => {
      const last = stretches.at(-1);
      if (last?.end >= span.start) last.end = Math.max(last.end, span.end);
      else stretches.push({ ...span, text: "A fault is active" });
      return stretches;
    };
    return (this.stretches ??= this.faults.sort((a, b) => a.start - b.start).reduce(merge, []));
  }

  marks(rows) {
    const inView = rows.filter((row) => row.time >= this.start && row.time <= this.start + this.length);
    return this.distinct(inView, (row) => row.time, (row) => row.tone).map((row) => {
      const mark = element("div", `mark ${row.tone}`);
      mark.style.left = `${this.percent(row.time)}%`;
      mark.title = `${clock(row.time)} ${row.source}\n${row.text.slice(0, MAX_LINE_LENGTH)}`;
      mark.addEventListener("click", () => this.log.reveal(row));
      return mark;
    });
  }

  lane(lane) {
    const box = element("div", lane.failed ? "lane failed" : "lane");
    const label = element("span", "label", lane.label);
    label.append(element("small", "", lane.detail));
    label.title = `Show only the lines of ${lane.label}`;
    label.addEventListener("click", () => this.log.onlyLane(lane));
    const track = element("div", "track");
    const shaded = [...this.faultyStretches, ...(lane.failed ? [this.failure] : [])];
    track.append(...this.spans(shaded, "shade"), ...this.spans(lane.spans, "span"), ...this.marks(lane.rows));
    box.append(label, track);
    return box;
  }
}

function unpack(json) {
  const data = JSON.parse(json);
  const span = ([start, end, kind, text]) => ({ start, end, kind, text });
  const lanes = data.lanes.map((lane, number) => ({ ...lane, number, spans: lane.spans.map(span), rows: [] }));
  const rows = data.rows.map(([time, lane, source, text, tone]) => ({ time, lane, source, text, tone }));
  rows.forEach((row) => lanes[row.lane].rows.push(row));
  return { lanes, rows, end: data.end, failure: data.failure ? span(data.failure) : undefined };
}

/** A test's data is read only when it is opened. */
function showIfOpen(test) {
  const viewer = test.querySelector(".viewer");
  if (!test.open || !viewer || viewer.firstChild) return;
  viewer.append(document.getElementById("viewer").content.cloneNode(true));
  const data = unpack(test.querySelector("script").textContent);
  new Chart(viewer, data, new Log(viewer, data));
}

function openTest(hash) {
  const test = document.getElementById(hash.slice(1));
  if (test) test.open = true;
}

for (const test of document.querySelectorAll(".test")) {
  test.addEventListener("toggle", () => showIfOpen(test));
  showIfOpen(test);
}
for (const link of document.querySelectorAll("#results a")) {
  link.addEventListener("click", () => openTest(link.hash));
}
openTest(location.hash);
