// Draws the pipeline. Nodes are laid out only when the graph's shape changes; their figures are
// updated in place.

import {edgeKey, layOut, NODE} from "./layout.js";
import {isSuspended, linkTo, shareDone} from "./pipeline.js";
import {byId, counted, duration, showIfChanged, svg} from "./text.js";
import {Viewport} from "./viewport.js";

const MOST_NAME_CHARACTERS = 21;
const MOST_PLACE_CHARACTERS = 33;
const DIRECTIONS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1]
};

function shortened(name, most) {
  const characters = [...name];
  if (characters.length <= most) return name;
  const half = (most - 1) / 2;
  return [...characters.slice(0, half + 1), "…", ...characters.slice(1 - half)].join("");
}

function toneOf(node) {
  if (node.problems.length > 0 || node.isBehind) return "bad";
  if (isSuspended(node) || node.cause) return "warn";
  return node.state ? "good" : "";
}

// A state that sounds healthy gives way to a delay.
function statusOf({work, state, isBehind, cause}) {
  const soundsWell = [undefined, "ACTIVE", "STARTED", "RUNNING"].includes(state);
  if (soundsWell && isBehind) return "BEHIND";
  if (soundsWell && cause) return "HELD UP";
  return work?.operation ?? state?.split("_")[0];
}

function figuresOf(node) {
  const figures = [];
  const target = node.target_lag_sec ?? node.worst_case_sec;
  if (node.sources.length > 0) {
    figures.push(`age ${duration(node.age_sec)}` + (target ? ` of ${duration(target)}` : ""));
  } else if (node.since_change_sec !== undefined) {
    figures.push(`changed ${duration(Math.floor(node.since_change_sec))} ago`);
  }
  if (node.pending) figures.push(counted(node.pending, node.kind === "PIPE" ? "file" : "row"));
  return figures.join(" · ");
}

// Where the object lies or runs, if that needs saying.
function captionOf({place, iceberg_table_type, remote_warehouse}) {
  const iceberg = {MANAGED: "to Iceberg", UNMANAGED: "from Iceberg"}[iceberg_table_type];
  return [place, iceberg, remote_warehouse && `on ${remote_warehouse}`].filter(Boolean).join(" · ");
}

function contentsOf(node) {
  const right = NODE.width - 8;
  const isLate = node.isBehind || node.problems.some(({problem}) => problem === "LAG_MISSED");
  const share = node.work ? (shareDone(node.work) ?? 1) : 0;
  return [
    svg("title", {}, node.qualified_name),
    svg("rect", {class: "box", ...NODE, rx: 6}),
    svg("rect", {class: "stripe", x: 5, y: 8, width: 3, height: NODE.height - 16, rx: 1.5}),
    svg("text", {class: "kind", x: 15, y: 17}, node.kind),
    svg("text", {class: "state", x: right, y: 17}, statusOf(node)),
    svg("text", {class: "place", x: 4, y: -4}, shortened(captionOf(node), MOST_PLACE_CHARACTERS)),
    svg("text", {class: "name", x: 15, y: 37}, shortened(node.name, MOST_NAME_CHARACTERS)),
    svg("text", {class: isLate ? "figures late" : "figures", x: 15, y: 55}, figuresOf(node)),
    svg("rect", {class: "bar", x: 15, y: NODE.height - 7, width: share * (right - 15), height: 4}),
  ];
}

// A smooth line that passes near the points.
function pathThrough([first, ...rest]) {
  const curves = rest.slice(0, -1).map((point, i) => {
    const next = rest[i + 1];
    const end =
      i + 2 === rest.length ? next : {x: (point.x + next.x) / 2, y: (point.y + next.y) / 2};
    return `Q${point.x} ${point.y} ${end.x} ${end.y}`;
  });
  return `M${first.x} ${first.y} ${curves.join(" ") || `L${rest[0].x} ${rest[0].y}`}`;
}

export class Graph {
  viewport = new Viewport(byId("graph"), byId("scene"));
  #shape = "";
  #corners = new Map();
  #links = new Map();
  #paths = new Map();

  // `slowest` is a path from its end upstream. `refits` drops the user's pan and zoom if the shape
  // has changed.
  show(nodes, {chosen, slowest, refits}) {
    const shape = JSON.stringify(nodes.map((node) => [node.id, node.targets.map(({id}) => id)]));
    const focused = document.activeElement?.dataset.id;
    const isNew = shape !== this.#shape;
    if (isNew) this.#rebuild(nodes, refits);
    this.#shape = shape;

    for (const node of nodes) {
      const link = this.#links.get(node.id);
      const isBottleneck = slowest.includes(node) && node.qualified_name === slowest[0].bottleneck;
      const classes =
        ["node", toneOf(node), node === chosen && "chosen", isBottleneck && "bottleneck"];
      link.setAttribute("class", classes.filter(Boolean).join(" "));
      const data = [figuresOf(node), statusOf(node), captionOf(node), node.work, node.problems];
      showIfChanged(link, data, () => contentsOf(node));
    }
    const marked = new Set(slowest.slice(1).map((source, i) => edgeKey(source, slowest[i])));
    for (const [key, path] of this.#paths) path.classList.toggle("slowest", marked.has(key));
    // A link can take the focus only once it has contents.
    if (isNew) this.focus(focused);
  }

  reveal(id) {
    if (this.#corners.has(id)) this.viewport.reveal({...this.#corners.get(id), ...NODE});
  }

  focus(id) {
    this.#links.get(id)?.focus();
  }

  #rebuild(nodes, refits) {
    const layout = layOut(nodes, this.viewport.room);
    this.#corners = layout.corners;
    this.#links =
      new Map([...layout.corners].map(([id, corner]) => [id, this.#makeLink(id, corner)]));
    this.#paths = new Map([...layout.routes].map(
      ([key, points]) => [key, svg("path", {class: "edge", d: pathThrough(points)})]));
    byId("nodes").replaceChildren(...this.#links.values());
    byId("edges").replaceChildren(...this.#paths.values());
    this.viewport.setSceneSize(layout, refits);
  }

  #makeLink(id, {x, y}) {
    const link = svg("a", {href: linkTo(id), transform: `translate(${x} ${y})`, "data-id": id});
    link.addEventListener("keyup", () => this.reveal(id));
    link.addEventListener("keydown", (event) => {
      if (!DIRECTIONS[event.key]) return;
      event.preventDefault();
      event.stopPropagation();
      this.focus(this.#nearest({x, y}, DIRECTIONS[event.key]));
    });
    return link;
  }

  #nearest(from, [dx, dy]) {
    let best = {cost: Infinity};
    for (const [id, {x, y}] of this.#corners) {
      const ahead = (x - from.x) * dx + (y - from.y) * dy;
      const cost = ahead + 3 * Math.abs((x - from.x) * dy + (y - from.y) * dx);
      if (ahead > 1 && cost < best.cost) best = {id, cost};
    }
    return best.id;
  }
}
