// Measures the editor in Chromium against the real binary. Run it with `npm run bench` in web/.
import { createRequire } from "node:module";
import { gzipSync } from "node:zlib";
import { ensureBinary, launchOptions, root, Server } from "../../web/e2e/support/programs.mjs";

const { chromium } = createRequire(`${root}/web/`)("@playwright/test");

const FRAMES = 120;
const ROUNDS = 5;
const manual = { id: "start", type: "trigger:manual" };
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

async function openPage(path) {
  const context = await browser.newContext({ viewport: { width: 1920, height: 1080 } });
  await server.signIn(context);
  const page = await context.newPage();
  const scripts = [];
  page.on("response", (response) => response.url().endsWith(".js") && scripts.push(response.body()));
  await page.goto(server.url + path);
  // The icon set is the last script that a screen asks for.
  await page.locator("main span.grid > svg").first().waitFor();
  return { page, scripts };
}

async function scriptKilobytes(path) {
  const { page, scripts } = await openPage(path);
  const size = (await Promise.all(scripts)).reduce((sum, body) => sum + gzipSync(body).length, 0);
  await page.close();
  return size / 1000;
}

async function chain(count) {
  const position = (index) => ({ x: (index % 20) * 280, y: Math.floor(index / 20) * 120 });
  const nodes = Array.from({ length: count }, (_, index) => ({
    id: `n${index}`,
    type: index ? "logic:set" : "trigger:manual",
    position: position(index),
  }));
  await server.create(
    `chain-${count}`,
    nodes,
    nodes.slice(1).map(({ id }, index) => `n${index} ${id}`),
  );
  return (await openPage(`/pipelines/chain-${count}`)).page;
}

/** Script milliseconds per frame, with every node in view and the pointer moving once a frame. */
async function dragCost(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const scriptMs = async () =>
    1000 * (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ScriptDuration").value;
  const card = page.locator('[data-id="n10"] article');
  const box = await card.boundingBox();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x, y + 8, { steps: 2 });
  await page.evaluate(() => new Promise(requestAnimationFrame));
  const before = await scriptMs();
  for (let frame = 1; frame <= FRAMES; frame++) await page.mouse.move(x + 4 * frame, y + 8);
  const cost = ((await scriptMs()) - before) / FRAMES;
  if ((await card.boundingBox()).x < box.x + 400) throw new Error("The node did not follow the pointer.");
  await page.mouse.move(x, y);
  await page.mouse.up();
  return cost;
}

/** The gaps between animation frames while `work` goes on. */
async function frameGaps(page, work) {
  await page.evaluate(() => {
    window.frameTimes = [];
    const tick = () => window.frameTimes.push(performance.now()) && requestAnimationFrame(tick);
    tick();
  });
  await work();
  const times = await page.evaluate(
    () => new Promise((resolve) => requestAnimationFrame(() => resolve(window.frameTimes))),
  );
  const gaps = times.slice(1).map((time, index) => time - times[index]);
  return `${((times.at(-1) - times[0]) / 1000).toFixed(1)} s, median frame ${median(gaps).toFixed(0)} ms, longest ${Math.max(...gaps).toFixed(0)} ms`;
}

async function runToEnd(page) {
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await page.getByLabel("Shown run").getByText("Completed").waitFor({ timeout: 180_000 });
}

async function loop() {
  const each = { id: "loop", type: "logic:for_each", config: { items: "{{ 1..10000 }}", concurrency: 4 } };
  // Each pass writes to disk, so that the run lasts and its events stream.
  const count = { id: "count", type: "logic:state", config: { operation: "set", key: "last", value: "{{ item }}" } };
  await server.create("loop", [manual, each, count], ["start loop", "loop each count"]);
  const { page } = await openPage("/pipelines/loop");
  return frameGaps(page, () => runToEnd(page));
}

async function largeOutput() {
  const rows = `{{ map(1..70000, ({id: #, name: "customer-" + string(#), note: "${"x".repeat(100)}"})) }}`;
  await server.create(
    "large",
    [manual, { id: "rows", type: "logic:set", config: { values: { rows } } }],
    ["start rows"],
  );
  const { page } = await openPage("/pipelines/large");
  await runToEnd(page);
  const output = page.getByRole("region", { name: "Output" });
  const opening = await frameGaps(page, async () => {
    await page.getByRole("article", { name: "Set" }).dblclick();
    await output.getByText("70,000 items").click();
  });
  const scrolling = await frameGaps(page, async () => {
    for (let turn = 0; turn < 60; turn++) await page.mouse.wheel(0, 5000);
  });
  return `opening ${opening}; scrolling ${scrolling}`;
}

const cleanUp = ensureBinary();
const server = await new Server().start();
const browser = await chromium.launch(launchOptions());
try {
  console.log(`First screen: ${(await scriptKilobytes("/")).toFixed(0)} kB of gzipped JavaScript`);
  const pages = [await chain(20), await chain(500)];
  console.log(`A pipeline opened by its address: ${(await scriptKilobytes("/pipelines/chain-20")).toFixed(0)} kB`);
  const costs = [[], []];
  for (let round = 0; round < ROUNDS; round++)
    for (const [index, page] of pages.entries()) costs[index].push(await dragCost(page));
  const [small, large] = costs.map(median);
  console.log(
    `Dragging: ${small.toFixed(2)} ms of script a frame at 20 nodes, ${large.toFixed(2)} ms at 500, ratio ${(large / small).toFixed(2)}`,
  );
  for (const page of pages) await page.close();
  console.log(`A loop of 10,000 items: ${await loop()}`);
  console.log(`An output of 10 MB: ${await largeOutput()}`);
} finally {
  await browser.close();
  await server.remove();
  cleanUp();
}
