import { Circle, DivIcon, type LatLngTuple, Map as LeafletMap, Marker, Polyline } from "leaflet";
import type { Tone } from "../common/badge.tsx";
import { boundsOf, nearestLongitude, type Position } from "./geo.ts";
import { MetricGrid } from "./grid-layer.ts";
import { MAX_ZOOM } from "./tile-layer.ts";

const FIT = { maxZoom: 19, padding: [32, 32] as [number, number], animate: false };
/** With more robots in view, only those in trouble have their names shown. */
const MAX_LABELS = 30;

export interface MapRobot {
  id: string;
  fix: Position & { headingDeg?: number; accuracyM?: number };
  tone: Tone;
  /** Its state in words, of which the label shows the first clause. Empty when there is nothing to say. */
  words: string;
  /** False for a place where it was, and may no longer be. */
  current: boolean;
  href?: string;
}

export interface MapContent {
  robots: MapRobot[];
  /** Of the first robot, which then shows its accuracy too. */
  trail?: Position[][];
}

export interface ViewState {
  centre: LatLngTuple;
  zoom: number;
  /** The view keeps the robots in sight, until a person moves it. */
  following: boolean;
}

/** A Leaflet map of robots. It uses no WebGL, which can pause a page for longer than the robot's watchdog. */
export class MapView {
  readonly map: LeafletMap;
  readonly #grid = new MetricGrid({ maxZoom: MAX_ZOOM, zIndex: 1 });
  readonly #markers = new Map<string, { marker: Marker; element: HTMLElement; shown: string }>();
  readonly #trail = new Polyline([], { className: "street-trail", interactive: false });
  readonly #accuracy = new Circle([0, 0], { radius: 0, className: "street-accuracy", interactive: false });
  #content: MapContent = { robots: [] };
  #following: boolean;
  #fitted: boolean;
  #movingItself = false;

  constructor(
    element: HTMLElement,
    earlier: ViewState | undefined,
    onView: (state: ViewState, gridM: number) => void,
  ) {
    this.#following = earlier?.following ?? true;
    this.#fitted = earlier !== undefined;
    // The arrow keys drive, and Leaflet's controls take HTML. An animation's timer would outlive a closed map.
    this.map = new LeafletMap(element, {
      keyboard: false,
      zoomControl: false,
      attributionControl: false,
      zoomAnimation: false,
      fadeAnimation: false,
      trackResize: false,
      minZoom: 1,
      maxZoom: MAX_ZOOM,
      center: earlier?.centre ?? [0, 0],
      zoom: earlier?.zoom ?? 1,
      layers: [this.#trail],
    });
    const moved = (): void => {
      const { lat, lng } = this.map.getCenter();
      this.#draw();
      onView(
        { centre: [lat, lng], zoom: this.map.getZoom(), following: this.#following },
        this.#grid.follow(this.map),
      );
    };
    this.map.on("moveend", moved);
    this.map.on("dragstart zoomstart", ({ type }) => {
      // Zooming in on one robot goes on following it.
      if (!this.#movingItself && (type === "dragstart" || this.#content.robots.length > 1))
        this.#following = false;
    });
    moved();
  }

  /** Call it once the first content is shown, or the grid is first drawn for the whole world. */
  addGrid(): void {
    this.#grid.addTo(this.map);
  }

  show(content: MapContent): void {
    this.#content = content;
    this.#draw();
    this.#keepInSight();
  }

  fit(): void {
    this.#following = true;
    const bounds = boundsOf(this.#content.robots.map(({ fix }) => fix));
    if (!bounds || this.map.getSize().x === 0) return;
    this.#fitted = true;
    this.#moveItself(() => this.map.fitBounds(bounds, FIT));
  }

  resize(): void {
    this.#moveItself(() => this.map.invalidateSize());
    this.#keepInSight();
  }

  #keepInSight(): void {
    const { robots } = this.#content;
    const inner = this.map.getBounds().pad(-0.02);
    const [first, second] = robots;
    if (!this.#following || !first) return;
    if (!this.#fitted) this.fit();
    else if (robots.every(({ fix }) => inner.contains(this.#place(fix)))) return;
    else if (second) this.fit();
    else this.#moveItself(() => this.map.panTo(this.#place(first.fix), { animate: false }));
  }

  #moveItself(move: () => void): void {
    this.#movingItself = true;
    move();
    this.#movingItself = false;
  }

  #place({ latitude, longitude }: Position): LatLngTuple {
    return [latitude, nearestLongitude(longitude, this.map.getCenter().lng)];
  }

  #draw(): void {
    const { robots, trail } = this.#content;
    const ids = new Set(robots.map(({ id }) => id));
    for (const [id, { marker }] of this.#markers) {
      if (ids.has(id)) continue;
      marker.remove();
      this.#markers.delete(id);
    }
    for (const robot of robots) this.#drawRobot(robot);
    const view = this.map.getBounds();
    const inView = robots.filter(({ fix }) => view.contains(this.#place(fix))).length;
    this.map.getContainer().dataset.crowded = String(inView > MAX_LABELS);

    const end = trail?.at(-1)?.at(-1);
    const shift = end ? this.#place(end)[1] - end.longitude : 0;
    const lines = trail?.map((line) =>
      line.map(({ latitude, longitude }): LatLngTuple => [latitude, longitude + shift]),
    );
    this.#trail.setLatLngs(lines ?? []);
    const [only] = trail ? robots : [];
    if (only?.current && only.fix.accuracyM)
      this.#accuracy.setLatLng(this.#place(only.fix)).setRadius(only.fix.accuracyM).addTo(this.map);
    else this.#accuracy.remove();
  }

  #drawRobot({ id, fix, tone, words, current, href }: MapRobot): void {
    const place = this.#place(fix);
    const entry = this.#markers.get(id) ?? this.#addMarker(id, place);
    const headingDeg = current ? fix.headingDeg : undefined;
    const shown = JSON.stringify([place, tone, words, current, headingDeg]);
    if (shown === entry.shown) return;
    entry.shown = shown;
    const { marker, element } = entry;
    marker.setLatLng(place).setZIndexOffset(tone === "danger" ? 2000 : tone === "warn" ? 1000 : 0);
    element.className = `street-robot ${tone}${current ? "" : " outdated"}${headingDeg === undefined ? "" : " headed"}`;
    element.style.setProperty("--heading", `${headingDeg ?? 0}deg`);
    element.title = [id, words].filter(Boolean).join(": ");
    if (href) element.setAttribute("href", href);
    (element.querySelector("small") as HTMLElement).textContent = words.split(/[:,]/)[0] ?? "";
  }

  #addMarker(id: string, place: LatLngTuple) {
    const [element, label] = [document.createElement("a"), document.createElement("span")];
    label.append(
      Object.assign(document.createElement("strong"), { textContent: id }),
      " ",
      document.createElement("small"),
    );
    element.append(label);
    const icon = new DivIcon({ html: element, className: "", iconSize: [0, 0] });
    const entry = {
      marker: new Marker(place, { icon, keyboard: false }).addTo(this.map),
      element,
      shown: "",
    };
    this.#markers.set(id, entry);
    return entry;
  }
}
