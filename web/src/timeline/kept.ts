// Keeps the timeline's view and selection in the URL.
import { useMemo } from "preact/hooks";

import { type Kept, useKept, useKeptNumbers } from "../kept";
import type { Selection } from "./Lanes";
import type { Span } from "./model";

export function useView(whole: Span): Kept<Span> {
  const [[from = 0, to = 0] = [], keep] = useKeptNumbers("view", 2);
  const view = useMemo((): Span => (to > from ? [from, to] : whole), [from, to, whole]);
  const setView = ([begin, end]: Span): void => {
    const first = Math.round(begin);
    keep(end - begin < whole[1] ? [first, first + Math.round(end - begin)] : undefined);
  };
  return [view, setView];
}

/** `lanes` has the number of lanes of each side. */
export function useSelection(lanes: number[]): Kept<Selection | undefined> {
  const [[from = 0, to = 0] = [], keepSpan] = useKeptNumbers("span", 2);
  const [[side = -1, lane = -1] = [], keepLane] = useKeptNumbers("lane", 2);
  const [reason, keepReason] = useKept("reason");
  const selection = useMemo((): Selection | undefined => {
    const isOfLane = Number.isInteger(lane) && lane >= 0 && lane < (lanes[side] ?? 0);
    return to > from ? { span: [from, to], ...(isOfLane && { side, lane, reason }) } : undefined;
  }, [from, to, side, lane, reason]);
  const select = (next: Selection | undefined): void => {
    keepSpan(next?.span.map(Math.round));
    if (next?.lane === undefined && lane < 0) return;
    keepLane(next?.lane === undefined ? undefined : [next.side ?? 0, next.lane]);
    keepReason(next?.reason);
  };
  return [selection, select];
}
