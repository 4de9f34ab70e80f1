// Saves a chart as a file that stands without the page.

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

/** Drawing programs know `rgb()`, but not all that CSS computes. */
function plainColour(colour: string): string {
  const parts = /^color\(srgb (.*)\)$/.exec(colour)?.[1]?.split(" ");
  return parts ? `rgb(${parts.map((part) => Math.round(255 * Number(part))).join(", ")})` : colour;
}

function standalone(chart: SVGSVGElement): string {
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
  const paper = document.createElementNS(chart.namespaceURI, "rect");
  paper.setAttribute("width", "100%");
  paper.setAttribute("height", "100%");
  paper.setAttribute("fill", getComputedStyle(document.body).backgroundColor);
  const font = document.createElementNS(chart.namespaceURI, "style");
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  font.textContent = rules.find((rule) => rule instanceof CSSFontFaceRule)?.cssText ?? "";
  copy.prepend(font, paper);
  copy.setAttribute("text-rendering", "geometricPrecision");
  copy.setAttribute("viewBox", `0 0 ${chart.clientWidth} ${chart.clientHeight}`);
  copy.setAttribute("font-family", "Inter, Helvetica, Arial, sans-serif");
  // A name may hold control characters, which XML may not.
  return new XMLSerializer().serializeToString(copy).replace(/\p{Cc}/gu, "\uFFFD");
}

function save(name: string, href: string): void {
  Object.assign(document.createElement("a"), { download: name, href }).click();
}

export async function exportChart(chart: SVGSVGElement, kind: "svg" | "png"): Promise<void> {
  const url = `data:image/svg+xml,${encodeURIComponent(standalone(chart))}`;
  if (kind === "svg") return save("roofline.svg", url);
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  const size = { width: pngScale * image.width, height: pngScale * image.height };
  const canvas = Object.assign(document.createElement("canvas"), size);
  canvas.getContext("2d")?.drawImage(image, 0, 0, size.width, size.height);
  save("roofline.png", canvas.toDataURL());
}
