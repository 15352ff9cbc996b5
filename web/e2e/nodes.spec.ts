import { button, expect, field, manual, node, open, pane, run, set, shows, test } from "./support/fixtures";

test("a script is tried while the command after it is unfinished, and values stay data", async ({ page, server }) => {
  const nodes = [manual, { id: "js", type: "action:javascript" }, { id: "sh", type: "action:shell_command" }];
  await server.create("code", nodes, ["start js", "js sh"]);
  await open(page, server, "code");
  await node(page, "JavaScript").dblclick();
  await field(page, "Script").fill(
    'console.log("<b>got</b>", String(values.id));\nreturn { next: values.id + 1n, word: "a; echo $HOME" };',
  );
  await button(page, "Add to Values").click();
  await field(page, "Values name 1").fill("id");
  await field(page, "Values value 1").fill("9007199254740993");
  await run(page, "Completed", () => button(page, "Run to here").click());
  await expect(pane(page, "Output")).toContainText("9007199254740994");
  await button(page, "Details").click();
  await expect(pane(page, "Logs")).toContainText("<b>got</b> 9007199254740993");

  await node(page, "Shell command").click();
  await field(page, "Command").fill("echo {{input.word}} {{input.next}}");
  await run(page, "Completed", () => button(page, "Run node").click());
  await button(page, "Data").click();
  await expect(pane(page, "Output")).toContainText("a; echo $HOME 9007199254740994");
});

test("a sub-pipeline is answered by its link, and its caller resumes on a newer revision", async ({ page, server }) => {
  const wait = { id: "wait", type: "logic:wait", config: { callback: true } };
  const reply = { id: "reply", type: "logic:return", config: { value: "{{input.answer}}" } };
  const sub = { id: "sub", type: "action:pipeline_run", config: { pipelineId: "child" } };
  await server.create("child", [manual, wait, reply], ["start wait", "wait reply"]);
  await server.publish("child");
  await server.create("caller", [manual, sub, set("use", { got: "{{input.typo}}" })], ["start sub", "sub use"]);
  await server.publish("caller");
  const { id } = await server.api("POST", "pipelines/caller/runs", {});

  await page.goto(`${server.url}/runs/${id}`);
  await node(page, "Run pipeline").dblclick();
  await page.getByRole("link", { name: "Open the run that this step started" }).click();
  await node(page, "Wait").dblclick();
  const link = await pane(page, "Output").getByText(`${server.url}/callback/`).textContent();
  await page.request.post(link, { data: { word: "granted" } });
  await shows(node(page, "Wait"), "completed");
  await page.getByRole("link", { name: "The run that called this one" }).click();
  await shows(node(page, "use"), "failed");

  await button(page, "Load into editor").click();
  await expect(pane(page, "Shown run")).toContainText("Failed");
  await node(page, "use").dblclick();
  await field(page, "Values value 1").fill("{{input.return_value.word}}");
  await expect.poll(async () => (await server.draft("caller")).nodes[2].config.values.got).toContain("word");
  await server.publish("caller");
  await page.goto(`${server.url}/runs/${id}`);
  await button(page, "Resume").click();
  await page.getByRole("menuitem", { name: "the published revision" }).click();
  await shows(node(page, "use"), "completed");
  await node(page, "use").dblclick();
  await expect(pane(page, "Output")).toContainText("granted");
});
