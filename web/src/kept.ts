// Hooks for what one part of a tab shows. They stand in for useState(), and keep their value in the
// URL, so that it outlasts a reload, Back and a visit to another tab.
import type { RefObject } from "preact";
import { useLayoutEffect, useReducer, useRef } from "preact/hooks";

import { type App, oneOf, useApp } from "./state";

/** A short word that stands for a basis in the URL. */
function digest(text: string): string {
  let hash = 0;
  for (let at = 0; at < text.length; ++at) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return ((hash >>> 0) % 36 ** 5).toString(36);
}

interface Field {
  read: () => string | undefined;
  change: (value: string | undefined) => Record<string, string | undefined>;
}

function fieldOf({ history, state }: App, name: string, basis?: string): Field {
  const key = `${state.tab ?? ""}.${name.toLowerCase().replaceAll(" ", "-")}`;
  const prefix = basis === undefined ? "" : `${digest(basis)}_`;
  return {
    read: () => {
      const text = history.fields[key];
      return text?.startsWith(prefix) ? text.slice(prefix.length) : undefined;
    },
    change: (value) => ({ [key]: value ? prefix + value : undefined }),
  };
}

export type Kept<T> = [value: T, setValue: (value: T) => void];

/**
 * A value that changes often, such as a search or a zoom, and so makes no entry in the history. It
 * holds only while `basis` is the same: a row's number, say, holds while the rows do.
 */
export function useKept(name: string, basis?: string): Kept<string | undefined> {
  const app = useApp();
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const field = fieldOf(app, name, basis);
  const setValue = (value: string | undefined): void => {
    app.history.amend(field.change(value));
    redraw();
  };
  return [field.read(), setValue];
}

/** As useKept(), for `count` finite numbers. */
export function useKeptNumbers(
  name: string,
  count: number,
  basis?: string,
): Kept<readonly number[] | undefined> {
  const [text, setText] = useKept(name, basis);
  const numbers = text?.split("_").map(Number);
  const isValid = numbers?.length === count && numbers.every(Number.isFinite);
  return [isValid ? numbers : undefined, (values) => setText(values?.join("_"))];
}

/** As useKept(), for one of `size` rows. */
export function useKeptRow(name: string, size: number, basis?: string): Kept<number | undefined> {
  const [text, setText] = useKept(name, basis);
  const row = /^\d+$/.test(text ?? "") && Number(text) < size ? Number(text) : undefined;
  return [row, (value) => setText(value?.toString())];
}

/** A value that the user chooses with one click, and that Back undoes. */
export function useChosen(name: string): Kept<string | undefined> {
  const app = useApp();
  const field = fieldOf(app, name);
  return [field.read(), (value) => app.set(field.change(value))];
}

/** As useChosen(), for one of `choices`. The first is the default. */
export function useChoice<const T extends string>(name: string, choices: readonly T[]): Kept<T> {
  const [value, choose] = useChosen(name);
  return [oneOf(value, choices), (next) => choose(next === choices[0] ? undefined : next)];
}

export function useSwitch(name: string, isOnAtFirst: boolean): Kept<boolean> {
  const [value, choose] = useChoice(name, isOnAtFirst ? ["on", "off"] : ["off", "on"]);
  return [value === "on", (isOn) => choose(isOn ? "on" : "off")];
}

/**
 * Keeps the scroll position of `frame` while `basis` is the same. For a new basis, `place` scrolls
 * to what matters. It returns false if that is not laid out yet, and is then called again once
 * `layout` has changed.
 */
export function useKeptScroll(
  frame: RefObject<HTMLElement>,
  name: string,
  basis: string,
  place: (element: HTMLElement) => boolean | void,
  layout: unknown = true,
): void {
  const app = useApp();
  const field = fieldOf(app, `${name}.scroll`, basis);
  const placed = useRef<string>();
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element || !layout) return;
    const save = (): void =>
      app.history.amend(
        field.change(`${Math.round(element.scrollLeft)}_${Math.round(element.scrollTop)}`),
      );
    const occasion = `${name} ${basis} ${app.returns}`;
    if (placed.current !== occasion) {
      const [left, top] = field.read()?.split("_").map(Number) ?? [];
      if (top !== undefined) element.scrollTo(left ?? 0, top);
      else if (place(element) === false) return;
      else if (element.scrollTop > 0) save();
      placed.current = occasion;
    }
    element.addEventListener("scroll", save);
    return () => element.removeEventListener("scroll", save);
  }, [name, basis, app.returns, layout]);
}
