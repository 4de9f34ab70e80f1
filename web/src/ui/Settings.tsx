import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { choosableKeys, chosenKeys, type ColumnChoice } from "../columns";
import { operations } from "../data/sheet";
import { functionChoices, processChoices, scopesOf } from "../profile/groups";
import { useApp } from "../state";
import { Tabs } from "./controls";

function Radios(props: {
  title: string;
  choices: [value: string, title: string][];
  value: string;
  onChange: (value: string) => void;
}): JSX.Element {
  return (
    <fieldset>
      <legend>{props.title}</legend>
      {props.choices.map(([value, title]) => (
        <label key={value}>
          <input
            type="radio"
            name={props.title}
            checked={value === props.value}
            onChange={() => props.onChange(value)}
          />
          {title}
        </label>
      ))}
    </fieldset>
  );
}

function Columns({ title, choice }: { title: string; choice: ColumnChoice }): JSX.Element {
  const app = useApp();
  const keys = chosenKeys(app, choice);
  const toggle = (key: string): void => {
    const next = keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key];
    app.prefer({ [choice]: next.join(",") || "none" });
  };
  return (
    <fieldset>
      <legend>{title}</legend>
      {choosableKeys(app).map((key) => (
        <label key={key}>
          <input type="checkbox" checked={keys.includes(key)} onChange={() => toggle(key)} />
          {app.result.codes.columns.get(key)?.title}
        </label>
      ))}
    </fieldset>
  );
}

/** The function profile's groupings, for each side of a comparison apart. */
function Groupings(): JSX.Element {
  const app = useApp();
  const scopes = scopesOf(app).slice(app.report.isComparison ? 1 : 0);
  const sections = [functionChoices, processChoices].flatMap((choices) =>
    scopes.map((scope) => choices(app, scope)),
  );
  return (
    <>
      {sections.map(({ title = "", items }) => (
        <Radios
          key={title}
          title={title}
          choices={items.map((item, index) => [String(index), item.title])}
          value={String(items.findIndex((item) => item.isChecked))}
          onChange={(value) => items[Number(value)]?.act()}
        />
      ))}
    </>
  );
}

const meanings = ["B over A", "A over B", "B minus A", "A minus B", "A alone", "B alone"];

export function Settings({ onClose }: { onClose: () => void }): JSX.Element {
  const { report, operation, units, set, prefer } = useApp();
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const [tab, setTab] = useState("Columns");
  const tabs = ["Columns", "Units", "Grouping", ...(report.isComparison ? ["Comparison"] : [])];
  const reset = (): void =>
    prefer({
      surveyColumns: undefined,
      profileColumns: undefined,
      time: undefined,
      counts: undefined,
    });
  return (
    <dialog class="settings" aria-label="Settings" ref={dialog} onClose={onClose}>
      <div class="bar">
        <Tabs
          label="Settings"
          choices={tabs.map((name) => [name, name])}
          value={tab}
          onChange={setTab}
        />
      </div>
      <div class="fields">
        {tab === "Columns" && (
          <>
            <Columns title="Survey" choice="surveyColumns" />
            <Columns title="Function profile" choice="profileColumns" />
          </>
        )}
        {tab === "Units" && (
          <>
            <Radios
              title="Time"
              choices={[
                ["auto", "Whichever fits"],
                ["s", "Seconds"],
                ["ms", "Milliseconds"],
                ["µs", "Microseconds"],
              ]}
              value={units.time}
              onChange={(time) => prefer({ time })}
            />
            <Radios
              title="Counts and bytes"
              choices={[
                ["short", "Three digits"],
                ["exact", "Every digit"],
              ]}
              value={units.counts}
              onChange={(counts) => prefer({ counts })}
            />
          </>
        )}
        {tab === "Grouping" && <Groupings />}
        {tab === "Comparison" && (
          <Radios
            title="Each cell shows"
            choices={operations.map((op, index) => [op, `${op}: ${meanings[index] ?? ""}`])}
            value={operation}
            onChange={(op) => set({ op })}
          />
        )}
      </div>
      <footer>
        <button class="button" onClick={reset}>
          Reset
        </button>
        <button class="button" onClick={() => dialog.current?.close()}>
          Done
        </button>
      </footer>
    </dialog>
  );
}
