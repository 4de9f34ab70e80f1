import type { JSX } from "preact";

import { format } from "../format";
import { fittedName } from "../names";
import { dotFacts, Facts } from "./facts";
import type { Dot, Spot } from "./model";

const briefly = (spot: Spot): string =>
  `${format(spot.time, "seconds")}, ${format(spot.gflops, "number")} GFLOP/s`;

export function Tooltip(props: {
  dot: Dot;
  x: number;
  y: number;
  width: number;
  height: number;
}): JSX.Element {
  const { dot, x, y, width, height } = props;
  const facts = dotFacts(dot.table, dot.row);
  if (dot.before) facts.push(["In A", briefly(dot.before)]);
  const style = {
    ...(x < width / 2 ? { left: x + 18 } : { right: width - x + 18 }),
    ...(y < height / 2 ? { top: y + 12 } : { bottom: height - y + 12 }),
  };
  return (
    <div class="tooltip" role="tooltip" style={style}>
      <b>{fittedName(dot.code.function, 60)}</b>
      {dot.code.kind === "loop" && <p>{dot.code.name}</p>}
      <Facts facts={facts} />
    </div>
  );
}
