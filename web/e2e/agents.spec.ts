import { json } from "node:stream/consumers";
import { audit } from "./support/audit";
import { button, expect, field, node, open, pane, saved, shows, test, wire } from "./support/fixtures";

test("an agent is given a provider, chats with a tool, and leaves a transcript", async ({ page, server, serve }) => {
  let finish: (() => void) | undefined;
  const keys = new Set();
  const mock = await serve(async (request, response) => {
    const reply = (body) => response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify(body));
    if (request.url.startsWith("/orders")) return reply({ state: `shipped ${request.url}` });
    keys.add(request.headers.authorization);
    if (request.url.endsWith("/models")) return reply({ object: "list", data: [{ id: "small" }] });
    const { messages, tools } = await json(request);
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    const send = (delta, finish_reason = null) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
    const end = (delta, reason) => {
      send(delta, reason);
      response.end("data: [DONE]\n\n");
    };
    if (!tools) return end({ content: "ok" }, "stop");
    if (messages.at(-1).role === "user") {
      const call = {
        index: 0,
        id: "c1",
        type: "function",
        function: { name: tools[0].function.name, arguments: '{"id":"42"}' },
      };
      return end({ tool_calls: [call] }, "tool_calls");
    }
    send({ content: "Order 42 has left the warehouse, and " });
    finish = () => end({ content: "arrives on Monday." }, "stop");
  });

  await page.goto(`${server.url}/settings/ai`);
  await button(page, "New provider").click();
  await field(page, "Name").fill("local");
  await page.getByLabel("Type").selectOption("custom");
  await field(page, "Address").fill(`${mock.url}/v1`);
  await page.getByLabel("API key").fill("model-key-1234");
  await page.getByLabel("Default model").fill("small");
  await button(page, "Test connection").click();
  await audit(page, "provider", page.getByText("It works"));
  await button(page, "Save provider").click();
  await audit(page, "providers", page.getByRole("row", { name: /local/ }));

  const agent = {
    id: "agent",
    type: "llm:agent",
    config: { prompt: "{{input.message}}", memoryKey: "{{input.conversation}}" },
  };
  const tool = {
    id: "order",
    label: "Order",
    type: "tool:http",
    config: { arguments: [{ name: "id", type: "string", required: true }] },
  };
  await server.create("desk", [{ id: "chat", type: "trigger:chat" }, agent, tool], ["chat agent", "agent tool order"]);
  await open(page, server, "desk");
  await node(page, "Order").dblclick();
  await field(page, "URL").fill(`${mock.url}/orders/`);
  await field(page, "URL").pressSequentially("{{args.");
  await page.getByRole("option", { name: "id", exact: true }).click();
  await button(page, "Close the inspector").click();
  await saved(page);

  await page.getByTitle("Chat (T)").click();
  const chat = page.getByRole("complementary", { name: "Chat" });
  await field(chat, "Message").fill("Where is order 42?");
  await page.keyboard.press("Enter");
  await expect(chat).toContainText("Order 42 has");
  await shows(node(page, "Order"), "completed");
  await shows(wire(page, "Agent (Tools) to Order"), "taken");
  await shows(node(page, "Agent"), "running");
  finish();
  await expect(chat).toContainText("and arrives on Monday.");
  await shows(node(page, "Agent"), "completed");

  await node(page, "Agent").dblclick();
  await button(page, "Transcript").click();
  const transcript = pane(page, "Transcript");
  await transcript.locator("summary", { hasText: "order" }).last().click();
  await audit(page, "agent", transcript.getByText("shipped /orders/42"));
  await expect(transcript).toContainText("Where is order 42?");
  await expect(transcript.getByText("arrives on Monday")).toHaveCount(1);
  expect([...keys]).toEqual(["Bearer model-key-1234"]);
});
