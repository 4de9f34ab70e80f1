// Places labels so that none covers another.
import { textWidth } from "../names";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const labelHeight = 13;

export const labelWidth = (text: string): number => textWidth(text, 11);

const overlap = (a: Box, b: Box): boolean =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

const holds = (outer: Box, box: Box): boolean =>
  box.x >= outer.x &&
  box.y >= outer.y &&
  box.x + box.width <= outer.x + outer.width &&
  box.y + box.height <= outer.y + outer.height;

export const around = (x: number, y: number, radius: number): Box => ({
  x: x - radius,
  y: y - radius,
  width: 2 * radius,
  height: 2 * radius,
});

/** The room on a chart that is still free. */
export class Room {
  private readonly taken: Box[] = [];

  constructor(private readonly frame: Box) {}

  isFree(boxes: Box[]): boolean {
    return boxes.every(
      (box) => holds(this.frame, box) && !this.taken.some((other) => overlap(box, other)),
    );
  }

  take(...boxes: Box[]): void {
    this.taken.push(...boxes);
  }

  /** Takes a place for `text` beside a dot, or farther off, where it needs a line to the dot. */
  placeBeside(
    x: number,
    y: number,
    radius: number,
    text: string,
  ): (Box & { isFar: boolean }) | undefined {
    const width = labelWidth(text);
    for (const gap of [4, 16, 30, 48]) {
      for (const degrees of [0, 180, 35, -35, 145, -145, 90, -90]) {
        const angle = (degrees * Math.PI) / 180;
        const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
        const box = {
          x: x + dx * (radius + gap) - (width * (1 - Math.sign(Math.round(dx)))) / 2,
          y: y + dy * (radius + gap + labelHeight / 2) - labelHeight / 2,
          width,
          height: labelHeight,
        };
        if (!this.isFree([box])) continue;
        this.take(box);
        return { ...box, isFar: gap > 4 };
      }
    }
    return undefined;
  }
}

/** Moves ascending heights apart until each has room for a label, above `bottom`. */
export function spread(heights: number[], bottom: number): number[] {
  let last = -Infinity;
  const pushed = heights.map((y) => (last = Math.max(y, last + labelHeight)));
  return pushed.map((y, index) => Math.min(y, bottom - (pushed.length - 1 - index) * labelHeight));
}
