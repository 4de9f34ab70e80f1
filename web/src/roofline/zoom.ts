import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, type ZoomTransform, zoomTransform } from "d3-zoom";
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

import type { Kept } from "../kept";
import { useApp } from "../state";
import type { Size } from "../ui/size";

/** The scale, and the shift in fractions of the chart's size, which hold in a window of any size. */
export type Zoom = readonly number[] | undefined;

const keyStep = 40;
const shifts: Record<string, [number, number]> = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

/** Lets the wheel, dragging and the keys change `kept`, if there is one. */
export function useZoom(
  svg: RefObject<SVGSVGElement>,
  { width, height }: Size,
  kept?: Kept<Zoom>,
): ZoomTransform {
  const { returns } = useApp();
  const [value, setValue] = kept ?? [];
  const [scale = 1, x = 0, y = 0] = value ?? [];
  const view = zoomIdentity.translate(x * width, y * height).scale(Math.max(0.1, scale));
  useLayoutEffect(() => {
    if (!setValue || !svg.current || width === 0) return;
    const behaviour = zoom<SVGSVGElement, unknown>().scaleExtent([0.1, 40]).clickDistance(3);
    const selection = select(svg.current).call(behaviour).on("dblclick.zoom", null);
    behaviour.transform(selection, view);
    behaviour.on("zoom", ({ transform }: D3ZoomEvent<SVGSVGElement, unknown>) => {
      const parts = [transform.k, transform.x / width, transform.y / height];
      setValue(parts.map((part) => Number(part.toFixed(6))));
    });
    selection.on("keydown", ({ key }: KeyboardEvent) => {
      const step = keyStep / zoomTransform(selection.node() as Element).k;
      const shift = shifts[key];
      if (shift) behaviour.translateBy(selection, shift[0] * step, shift[1] * step);
      if (key === "+" || key === "-") behaviour.scaleBy(selection, key === "+" ? 1.3 : 1 / 1.3);
    });
  }, [width, height, returns, value ? "zoomed" : "whole"]);
  return view;
}
