// The small parts that all tabs are made of.
import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";

import { useKeptNumbers } from "../kept";

const paths = {
  function: "M4.5 13.5c2 .5 2.7-.6 3-2.5l1-6c.3-1.9 1-3 3-2.5M5.5 6.5h5.5",
  loop: "M12.7 6A5 5 0 1 0 13 8.5M13 2.8V6.2H9.6",
  group: "M2.5 4h4l1.3 1.5h5.7v7h-11z",
  region: "M6 3H3.5v10H6M10 3h2.5v10H10",
  chevron: "m6 4 4 4-4 4",
  up: "m4 10 4-4 4 4",
  down: "m4 6 4 4 4-4",
  check: "m3.5 8.5 3 3 6-7",
  settings: "M2 5h6m3 0h3M2 11h3m3 0h6M9.5 3v4M6.5 9v4",
  theme: "M13.3 9.6A5.6 5.6 0 1 1 6.4 2.7a5 5 0 0 0 6.9 6.9z",
  warning: "M8 2.5 14 13H2zM8 6.5v3M8 11.2v.1",
};

export function Icon({ name }: { name: string }): JSX.Element {
  return (
    <svg class="icon" data-icon={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={paths[name as keyof typeof paths]} />
    </svg>
  );
}

interface ChoiceProps<T extends string> {
  label: string;
  choices: readonly (readonly [value: T, title: string])[];
  value: T;
  onChange: (value: T) => void;
}

/** One stop for the Tab key; the arrow keys move within it. */
export function Tabs<T extends string>(props: ChoiceProps<T>): JSX.Element {
  const { label, choices, value, onChange } = props;
  const move = (event: JSX.TargetedKeyboardEvent<HTMLElement>, from: number): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const to = (from + step + choices.length) % choices.length;
    (event.currentTarget.parentElement?.children[to] as HTMLElement).focus();
    onChange(choices[to]?.[0] ?? value);
  };
  return (
    <div class="tabs" role="tablist" aria-label={label}>
      {choices.map(([choice, title], index) => (
        <button
          key={choice}
          role="tab"
          aria-selected={choice === value}
          tabIndex={choice === value ? 0 : -1}
          onClick={() => onChange(choice)}
          onKeyDown={(event) => move(event, index)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}

/** Joined buttons, of which `value` is pressed, or else those that `isOn` says. */
export function Buttons<T extends string>(
  props: Omit<ChoiceProps<T>, "value"> & { value?: T; isOn?: (value: T) => boolean },
): JSX.Element {
  return (
    <div class="buttons" role="group" aria-label={props.label}>
      {props.choices.map(([choice, title]) => (
        <button
          key={choice}
          aria-pressed={props.isOn?.(choice) ?? choice === props.value}
          onClick={() => props.onChange(choice)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}

/** A bar of titles and controls over a body that takes the remaining room. */
export function Pane(props: {
  label: string;
  bar: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="pane" aria-label={props.label}>
      <div class="bar">{props.bar}</div>
      {props.children}
    </section>
  );
}

export function Title(props: { children: ComponentChildren; note?: string }): JSX.Element {
  return (
    <>
      <h2>{props.children}</h2>
      <span class="note grow">{props.note}</span>
    </>
  );
}

/** Says why there is nothing here, and which command would bring it. */
export function Empty(props: { children: ComponentChildren; command?: string }): JSX.Element {
  return (
    <div class="empty">
      <p>{props.children}</p>
      {props.command && <code>{props.command}</code>}
    </div>
  );
}

/** Two panes with a divider that can be dragged. `percent` is the room of the first. */
export function Split(props: {
  name: string;
  direction: "row" | "column";
  percent: number;
  children: [ComponentChildren, ComponentChildren];
}): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const [dragged, setDragged] = useKeptNumbers(`${props.name}.split`, 1);
  const percent = Math.min(85, Math.max(15, dragged?.[0] ?? props.percent));
  const isRow = props.direction === "row";
  const moveTo = (value: number): void => setDragged([Number(value.toFixed(1))]);
  const drag = (event: JSX.TargetedPointerEvent<HTMLElement>): void => {
    const box = frame.current?.getBoundingClientRect();
    if (!box || !event.currentTarget.hasPointerCapture(event.pointerId)) return;
    moveTo(100 * (isRow ? (event.x - box.x) / box.width : (event.y - box.y) / box.height));
  };
  const steps: Record<string, number> = { ArrowLeft: -2, ArrowUp: -2, ArrowRight: 2, ArrowDown: 2 };
  return (
    <div class={`split ${props.direction}`} ref={frame}>
      <div style={{ flex: percent }}>{props.children[0]}</div>
      <div
        role="separator"
        aria-orientation={isRow ? "vertical" : "horizontal"}
        aria-valuenow={Math.round(percent)}
        tabIndex={0}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={drag}
        onKeyDown={({ key }) => steps[key] && moveTo(percent + steps[key])}
      />
      <div style={{ flex: 100 - percent }}>{props.children[1]}</div>
    </div>
  );
}
