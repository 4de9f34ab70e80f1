// Saves a chart with its title and legend, as a file that stands without the page.
import { fitWidth, shortWords } from "../names";

const painted = ["fill", "stroke"];
const copied = [
  "fill-opacity",
  "stroke-width",
  "stroke-dasharray",
  "stroke-linejoin",
  "stroke-opacity",
  "font-size",
  "font-weight",
];
const pngScale = 3;
const titleHeight = 28;
const titleFontSize = 14;
const titleIndent = 58;

/** Drawing programs know `rgb()`, but not all that CSS computes. */
function plainColour(colour: string): string {
  const parts = /^color\(srgb (.*)\)$/.exec(colour)?.[1]?.split(" ");
  if (!parts) return colour;
  const channels = parts.slice(0, 3).map((part) => Math.round(255 * Number(part)));
  return parts[4] ? `rgba(${channels.join(", ")}, ${parts[4]})` : `rgb(${channels.join(", ")})`;
}

function svgElement(tag: string, attributes: Record<string, string | number>, text = ""): Element {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes))
    element.setAttribute(name, plainColour(String(value)));
  element.textContent = text;
  return element;
}

/** Draws the keys of the legend where the page has them, relative to `origin`. */
function legendOf(frame: HTMLElement, origin: DOMRect): Element[] {
  return [...frame.querySelectorAll(".legend .key i")].flatMap((swatch) => {
    const style = getComputedStyle(swatch);
    const { x, y, width, height } = swatch.getBoundingClientRect();
    const [left, top] = [x - origin.x, y - origin.y];
    const isRound = swatch.matches(".round");
    const paint = { fill: style.backgroundColor, stroke: isRound ? style.borderTopColor : "none" };
    const font = { fill: style.color, "font-size": style.fontSize };
    return [
      svgElement("rect", { x: left, y: top, width, height, rx: isRound ? width / 2 : 2, ...paint }),
      svgElement(
        "text",
        { x: left + width + 5, y: top + height / 2 + 4, ...font },
        swatch.parentElement?.textContent ?? "",
      ),
    ];
  });
}

function withPlainStyles(chart: SVGSVGElement): SVGSVGElement {
  const copy = chart.cloneNode(true) as SVGSVGElement;
  const copies = copy.querySelectorAll("path, line, circle, text");
  chart.querySelectorAll("path, line, circle, text").forEach((element, index) => {
    const style = getComputedStyle(element);
    const target = copies[index];
    target?.removeAttribute("style");
    for (const name of [...painted, ...copied]) {
      target?.setAttribute(name, plainColour(style.getPropertyValue(name)));
    }
    // Not every reader can paint an outline behind its text.
    if (element.tagName === "text") target?.setAttribute("stroke", "none");
  });
  return copy;
}

/** `frame` holds the chart and its legend. */
function standalone(frame: HTMLElement, title: string): string {
  const box = frame.getBoundingClientRect();
  const [width, height] = [Math.round(box.width), Math.round(box.height) + titleHeight];
  const { backgroundColor, color } = getComputedStyle(document.body);
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  const heading = fitWidth(
    (length) => shortWords(title, length),
    0.92 * (width - titleIndent),
    titleFontSize,
  );
  const body = svgElement("g", { transform: `translate(0 ${titleHeight})` });
  const chart = frame.querySelector<SVGSVGElement>(".chart > svg");
  body.append(...(chart ? withPlainStyles(chart).childNodes : []), ...legendOf(frame, box));
  const copy = svgElement("svg", {
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    "text-rendering": "geometricPrecision",
    "font-family": "Inter, Helvetica, Arial, sans-serif",
  });
  copy.append(
    svgElement("title", {}, title),
    svgElement("style", {}, rules.find((rule) => rule instanceof CSSFontFaceRule)?.cssText),
    svgElement("rect", { width, height, fill: backgroundColor }),
    svgElement(
      "text",
      {
        x: titleIndent,
        y: titleHeight,
        fill: color,
        "font-size": titleFontSize,
        "font-weight": 600,
      },
      heading,
    ),
    body,
  );
  // A name may hold control characters, which XML may not.
  return new XMLSerializer().serializeToString(copy).replace(/\p{Cc}/gu, "\uFFFD");
}

function save(name: string, href: string): void {
  Object.assign(document.createElement("a"), { download: name, href }).click();
}

export async function exportChart(
  frame: HTMLElement,
  kind: "svg" | "png",
  { title, nameParts }: { title: string; nameParts: string[] },
): Promise<void> {
  const name = `${nameParts.join("-").replace(/[^\p{L}\p{N}._]+/gu, "-")}.${kind}`;
  const url = `data:image/svg+xml,${encodeURIComponent(standalone(frame, title))}`;
  if (kind === "svg") return save(name, url);
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  const size = { width: pngScale * image.width, height: pngScale * image.height };
  const canvas = Object.assign(document.createElement("canvas"), size);
  canvas.getContext("2d")?.drawImage(image, 0, 0, size.width, size.height);
  save(name, canvas.toDataURL());
}
