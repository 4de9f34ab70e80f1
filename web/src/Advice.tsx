import type { JSX } from "preact";

import { letterOf } from "./data/sheet";
import { format } from "./format";
import { fittedName, place, shortPlaces } from "./names";
import { hasCounts, NotCollected } from "./reasons";
import { useApp } from "./state";
import { Empty } from "./ui/controls";
import { withCode } from "./ui/figures";
import { Scroller } from "./ui/Scroller";

/** Shows all advice in full or, given `most`, briefly that many items with the greatest gain. */
export function Findings({ most = Infinity }: { most?: number }): JSX.Element {
  const { result, goTo } = useApp();
  const table = result.view("advice");
  return (
    <ol class="findings">
      {table
        .rows()
        .slice(0, most)
        .map((row) => {
          const text = (key: string): string => table.text(key, row);
          const gain = table.number("possible_gain", row);
          const code = table.code(row);
          const site = place(text("file"), text("line"));
          const open = (): void =>
            goTo(code?.subject, {
              tab: "survey",
              ...(site && { pane: "source", line: `${text("file")}:${text("line")}` }),
            });
          return (
            <li key={row}>
              <div>
                <b>{text("finding")}</b>
                {code && (
                  <button class="link" title={code.name} onClick={open}>
                    {[fittedName(code.function, 48), shortPlaces(site, 32)]
                      .filter(Boolean)
                      .join(", ")}
                  </button>
                )}
                {most === Infinity && (
                  <>
                    {text("source") && <pre>{text("source")}</pre>}
                    <p class="note">{withCode(text("evidence"))}</p>
                    <p>{withCode(text("suggestion"))}</p>
                  </>
                )}
              </div>
              {!!gain && (
                <span class="gain">
                  <small>about</small>{" "}
                  {format(gain, table.columns.get("possible_gain")?.unit ?? "seconds")}
                </span>
              )}
            </li>
          );
        })}
    </ol>
  );
}

export function AdviceTab(): JSX.Element {
  const { report, result, side } = useApp();
  if (result.view("advice").size === 0) {
    if (!hasCounts(result))
      return <NotCollected result={result} what="counts, which advice rests on" />;
    const missing = result.data.table("advice").text("missing");
    return (
      <Empty>
        {missing ||
          "No rule of advice applies to code of yours that takes time. Installed code gets none; " +
            "the Bottlenecks tab says what limits it."}
      </Empty>
    );
  }
  return (
    <Scroller class="summary narrow" name="page">
      <h2>
        Advice{report.isComparison && ` for ${letterOf(side)}`}{" "}
        <small>by the time that could be gained; those that take more cores come last</small>
      </h2>
      <Findings />
    </Scroller>
  );
}
