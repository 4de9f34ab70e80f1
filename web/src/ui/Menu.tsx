import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { operations } from "../data/sheet";
import type { App } from "../state";
import { Icon } from "./controls";

export interface MenuItem {
  title: string;
  isChecked?: boolean;
  act: () => void;
}

export interface MenuSection {
  title?: string;
  items: MenuItem[];
  isInOneLine?: boolean;
}

export interface Point {
  x: number;
  y: number;
}

export const operationMenu = ({ report, operation, set }: App): MenuSection => ({
  title: "Comparison",
  items: (report.isComparison ? operations : []).map((op) => ({
    title: op,
    isChecked: op === operation,
    act: () => set({ op }),
  })),
});

function Menu(props: { at: Point; sections: MenuSection[]; onClose: () => void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  // A modal dialog takes the focus, closes on Escape and gives the focus back.
  useLayoutEffect(() => {
    const menu = dialog.current;
    if (!menu) return;
    menu.showModal();
    menu.style.left = `${Math.max(0, Math.min(props.at.x, innerWidth - menu.offsetWidth - 8))}px`;
    menu.style.top = `${Math.max(0, Math.min(props.at.y, innerHeight - menu.offsetHeight - 8))}px`;
  }, [props.at]);

  const move = (event: KeyboardEvent): void => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const items = [...(dialog.current?.querySelectorAll("button") ?? [])];
    items.at((items.findIndex((item) => item === event.target) + step) % items.length)?.focus();
  };
  const close = (event: Event): void => {
    event.preventDefault();
    dialog.current?.close();
  };
  return (
    <dialog
      class="menu"
      role="menu"
      ref={dialog}
      onClose={props.onClose}
      onClick={close}
      onContextMenu={close}
      onKeyDown={move}
    >
      {props.sections.map(({ title, items, isInOneLine }, index) => (
        <div key={index} role="group" aria-label={title} class={isInOneLine ? "in-one-line" : ""}>
          {title && <h3>{title}</h3>}
          {items.map(({ title, isChecked, act }) => (
            <button
              key={title}
              role={isChecked === undefined ? "menuitem" : "menuitemradio"}
              aria-checked={isChecked}
              onClick={act}
            >
              <Icon name={isChecked ? "check" : "blank"} />
              {title}
            </button>
          ))}
        </div>
      ))}
    </dialog>
  );
}

/** The menu, to be drawn anywhere, and a function that opens it. */
export function useMenu(): [JSX.Element | undefined, (at: Point, all: MenuSection[]) => void] {
  const [menu, setMenu] = useState<{ at: Point; sections: MenuSection[] }>();
  const open = ({ x, y }: Point, all: MenuSection[]): void => {
    const sections = all.filter((section) => section.items.length > 0);
    if (sections.length > 0) setMenu({ at: { x, y }, sections });
  };
  return [menu && <Menu {...menu} onClose={() => setMenu(undefined)} />, open];
}

export function MenuButton(props: { title: string; sections: MenuSection[] }): JSX.Element {
  const [menu, open] = useMenu();
  const show = (event: JSX.TargetedMouseEvent<HTMLElement>): void => {
    const { left, bottom } = event.currentTarget.getBoundingClientRect();
    open({ x: left, y: bottom + 4 }, props.sections);
  };
  return (
    <>
      <button class="button" aria-haspopup="menu" onClick={show}>
        {props.title}
        <Icon name="down" />
      </button>
      {menu}
    </>
  );
}
