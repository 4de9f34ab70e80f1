// Opens a page at its Timeline tab, and prints the seconds until the lanes are on the screen, then
// the median and the worst milliseconds of a frame while nearly the whole run is being panned.
const { pathToFileURL } = require("node:url");

const { chromium } = require("../../web/node_modules/@playwright/test");

async function main([page_file, executablePath]) {
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  await page.goto(`${pathToFileURL(page_file)}#tab=timeline`);
  const figures = await page.evaluate(async () => {
    const frame = () => new Promise(requestAnimationFrame);
    while (!document.querySelector(".plot canvas")?.width) await frame();
    await frame();
    const opened = performance.now() / 1000;
    const canvas = document.querySelector(".plot canvas");
    const turn = (wheel) =>
      canvas.dispatchEvent(new WheelEvent("wheel", { clientX: 1000, cancelable: true, ...wheel }));
    turn({ deltaY: -80 });
    const times = [];
    for (let last = await frame(), step = 0; step < 60; ++step) {
      turn({ deltaX: step < 30 ? 4 : -4 });
      times.push(-last + (last = await frame()));
    }
    times.sort((a, b) => a - b);
    return [opened, times[30], times[59]];
  });
  console.log(figures.join(" "));
  await browser.close();
}

main(process.argv.slice(2));
