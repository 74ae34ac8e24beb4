// A change's subgraph in 3D: one floor for each meaning, lit hop by hop from the change. It is drawn only on demand.

import { colour, darkness, stillness } from "./appearance.js";
import { CSS2DObject, CSS2DRenderer } from "./vendor/CSS2DRenderer.js";
import { OrbitControls } from "./vendor/OrbitControls.js";
import * as THREE from "./vendor/three.module.js";

const HOP_MILLISECONDS = 600;
const [MAX_WIDTH, DEPTH, HEIGHT] = [17, 4.4, 9.5];
const SPACING = 2.9; // between names in a row
const IN_VIEW = 10.3; // the width of floor that fits a square frame
const UP = new THREE.Vector3(0, 1, 0);

function label(text, className) {
  return new CSS2DObject(Object.assign(document.createElement("span"), { textContent: text, className }));
}

/** Each lit node's distance from the change, which is the first node. */
function hopsOf({ nodes, edges }) {
  const hops = new Map([[nodes[0].id, 0]]);
  for (const [id, hop] of hops) {
    for (const { source, target } of edges.filter((edge) => edge.lit)) {
      const other = source === id ? target : target === id && source;
      if (other && !hops.has(other)) hops.set(other, hop + 1);
    }
  }
  return hops;
}

export class Floors {
  #parts = []; // each with its mesh, the hop at which it lights up, and whether it is then red
  #plates = [];
  #hop = -1;
  #timer;

  constructor(figure) {
    const container = figure.querySelector(".drawing");
    this.renderer = new THREE.WebGLRenderer({ antialias: true, alpha: true });
    this.renderer.setPixelRatio(devicePixelRatio);
    this.labels = new CSS2DRenderer();
    this.labels.domElement.className = "labels";
    container.append(this.renderer.domElement, this.labels.domElement);

    this.width = Math.min(MAX_WIDTH, (IN_VIEW * container.clientWidth) / container.clientHeight);
    this.scene = new THREE.Scene();
    this.scene.add(new THREE.HemisphereLight(0xffffff, 0x999999, 3));
    this.camera = new THREE.PerspectiveCamera(24);
    this.camera.position.set(6, 8.5, 28);
    this.#build(JSON.parse(figure.dataset.drawing), JSON.parse(figure.dataset.floors));

    const controls = new OrbitControls(this.camera, container);
    container.style.touchAction = "pan-y"; // a finger that moves down still scrolls the page
    Object.assign(controls, { enablePan: false, enableZoom: false }); // the wheel scrolls the page
    controls.addEventListener("change", () => this.#render());
    container.addEventListener("keydown", (event) => {
      const turn = { ArrowLeft: -0.15, ArrowRight: 0.15 }[event.key];
      if (turn && this.camera.position.applyAxisAngle(UP, turn)) controls.update();
    });
    figure.querySelector("button").addEventListener("click", () => this.play());
    darkness.addEventListener("change", () => this.#paint());
    new ResizeObserver(() => this.#fit(container)).observe(container);
  }

  play() {
    clearInterval(this.#timer);
    const last = Math.max(...this.#parts.map(({ hop }) => hop).filter(Number.isFinite));
    this.#hop = stillness.matches ? last : 0;
    this.#paint();
    this.#timer = setInterval(() => {
      if (this.#hop++ >= last) clearInterval(this.#timer);
      else this.#paint();
    }, HOP_MILLISECONDS);
  }

  #build(drawing, floors) {
    const hops = hopsOf(drawing);
    const hopOf = (id) => hops.get(id) ?? Infinity;
    const places = new Map();
    const gap = Math.min(3.5, HEIGHT / Math.max(1, floors.length - 1));
    // A node stands above those that it is joined to, so that few lines cross.
    const beneath = ({ id }) => {
      const ends = drawing.edges.flatMap(({ source, target }) => (source === id ? target : target === id ? source : []));
      const placed = ends.filter((end) => places.has(end));
      return placed.reduce((sum, end) => sum + places.get(end).x / placed.length, placed.length ? 0 : this.width);
    };
    floors.forEach((floor, level) => {
      const y = (level - (floors.length - 1) / 2) * gap;
      this.#addPlate(floor, y);
      const nodes = drawing.nodes.filter((node) => node.floor === floor).sort((a, b) => beneath(a) - beneath(b));
      const rows = Math.ceil((nodes.length * SPACING) / this.width);
      nodes.forEach((node, at) => {
        const [x, z] = [(at + 0.5) / nodes.length - 0.5, ((at % rows) + 0.5) / rows - 0.5];
        places.set(node.id, new THREE.Vector3(x * this.width * 0.9, y, z * DEPTH));
        const mesh = this.#add(new THREE.SphereGeometry(0.2), hopOf(node.id), node.bad);
        mesh.position.copy(places.get(node.id));
        mesh.add(label(node.name, "name"));
      });
    });
    for (const { source, target, lit, bad } of drawing.edges) {
      const [from, to] = [places.get(source), places.get(target)];
      const middle = from.clone().lerp(to, 0.5);
      if (from.y === to.y) middle.z += from.distanceTo(to) / 3; // around the others on its floor
      const tube = new THREE.TubeGeometry(new THREE.QuadraticBezierCurve3(from, middle, to), 16, lit ? 0.028 : 0.014);
      this.#add(tube, lit ? Math.max(hopOf(source), hopOf(target)) : Infinity, bad);
    }
  }

  #addPlate(name, y) {
    const material = new THREE.MeshBasicMaterial({ transparent: true, opacity: 0.1, depthWrite: false });
    const plate = new THREE.Mesh(new THREE.BoxGeometry(this.width, 0.03, DEPTH), material);
    const title = label(name, "floor");
    title.position.set(-this.width / 2, 0, DEPTH / 2);
    plate.position.y = y;
    this.scene.add(plate.add(title));
    this.#plates.push(plate);
  }

  #add(geometry, hop, isBad) {
    const mesh = new THREE.Mesh(geometry, new THREE.MeshLambertMaterial());
    this.scene.add(mesh);
    this.#parts.push({ mesh, hop, isBad });
    return mesh;
  }

  #paint() {
    const [brand, bad, edge] = [colour("kind", "kind-service"), colour("kind", "kind-bad"), colour("edge")];
    for (const plate of this.#plates) plate.material.color.setStyle(edge);
    for (const { mesh, hop, isBad } of this.#parts) {
      const isLit = hop <= this.#hop;
      mesh.material.color.setStyle(isLit ? (isBad ? bad : brand) : edge);
      mesh.children[0]?.element.classList.toggle("lit", isLit);
    }
    this.#render();
  }

  #fit({ clientWidth: width, clientHeight: height }) {
    if (!width) return;
    Object.assign(this.camera, { aspect: width / height, zoom: Math.min(1, (IN_VIEW * width) / height / this.width) });
    this.camera.updateProjectionMatrix();
    for (const one of [this.renderer, this.labels]) one.setSize(width, height);
    this.#render();
  }

  #render() {
    for (const one of [this.renderer, this.labels]) one.render(this.scene, this.camera);
  }
}
