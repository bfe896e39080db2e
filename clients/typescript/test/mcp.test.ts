/** The official MCP clients: the first major version, and the second in both generations of the protocol. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { Agent } from "mockdesk-client";

import { RAISE, control, scenario } from "./support.js";

const info = { name: "test", version: "1" };

async function first(url: URL) {
  const client = new FirstClient(info);
  await client.connect(new FirstTransport(url));
  return client;
}

async function second(url: URL, mode: "legacy" | "auto", version: string) {
  const client = new Client(info, { versionNegotiation: { mode } });
  await client.connect(new StreamableHTTPClientTransport(url));
  assert.equal(client.getNegotiatedProtocolVersion(), version);
  return client;
}

const clients = {
  "version 1": first,
  "version 2, with a handshake": (url: URL) => second(url, "legacy", "2025-11-25"),
  "version 2, without one": (url: URL) => second(url, "auto", "2026-07-28"),
};

for (const [name, connect] of Object.entries(clients)) {
  test(`the official MCP client completes an episode: ${name}`, async (t) => {
    const { id, agent_url } = await control.createSession(scenario());
    const client = await connect(new URL(new Agent(agent_url).mcpUrl));
    t.after(() => client.close());
    assert.match(client.getInstructions() ?? "", /Raise my ticket/);
    assert.match(JSON.stringify(await client.readResource({ uri: "mockdesk://task" })), /Raise my ticket/);
    assert.ok((await client.listTools()).tools.some((tool) => tool.name === "set_priority"));
    assert.equal((await client.callTool({ name: "read_ticket", arguments: { ticket_id: "T-9" } })).isError, true);
    assert.match(JSON.stringify(await client.callTool({ name: "ask_user", arguments: {} })), /T-1, to high/);
    assert.equal((await client.callTool({ name: "set_priority", arguments: RAISE })).isError, false);
    await client.callTool({ name: "finish", arguments: { outcome: "completed" } });
    const grade = await control.grade(id);
    assert.deepEqual([grade.strict, grade.ended], [true, "finished"]);
  });
}
