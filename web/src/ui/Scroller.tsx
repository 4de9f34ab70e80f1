import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";

import { useKeptScroll } from "../kept";

/**
 * An area that scrolls, and keeps its position while it shows the same `subject`. For a new one, it
 * scrolls to its `aria-current` element, or else to its top.
 */
export function Scroller(props: {
  name: string;
  class: string;
  subject?: string;
  children: ComponentChildren;
}): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  useKeptScroll(frame, props.name, props.subject ?? "", (element) => {
    const current = element.querySelector(":is(tr, li)[aria-current]");
    const offset = current && current.getBoundingClientRect().y - element.getBoundingClientRect().y;
    element.scrollTo(0, offset ? element.scrollTop + offset - element.clientHeight / 3 : 0);
  });
  return (
    <div class={props.class} ref={frame} tabIndex={0}>
      {props.children}
    </div>
  );
}
