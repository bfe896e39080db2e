/** A real server for the tests: the one that MOCKDESK_TEST_SERVER names, or else one started from this checkout. */

import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";

import { Control, type Scenario } from "mockdesk-client";

const key = process.env.MOCKDESK_TEST_KEY ?? crypto.randomUUID();

async function startServer(): Promise<string> {
  const data = mkdtempSync(join(tmpdir(), "mockdesk-"));
  const env = { ...process.env, MOCKDESK_KEY: key, MOCKDESK_DATA: data };
  const server = spawn("uv", ["run", "mockdesk", "serve", "--port", "0"], { env, stdio: ["ignore", "pipe", "inherit"] });
  server.on("exit", () => rmSync(data, { recursive: true }));
  after(() => server.kill());
  for await (const line of createInterface(server.stdout)) {
    const url = line.match(/http:\/\/[\d.]+:\d+/);
    if (url) return url[0];
  }
  throw new Error("mockdesk serve ended before it named its URL.");
}

export const control = new Control(process.env.MOCKDESK_TEST_SERVER ?? (await startServer()), key);

export const RAISE = { ticket_id: "T-1", priority: "high" };

export function scenario(fields: Partial<Scenario> = {}): Scenario {
  const tickets = [
    { id: "T-1", priority: "low" },
    { id: "T-2", priority: "low", locked: true },
  ];
  return {
    id: "raise",
    domain: "tickets",
    request: "Raise my ticket.",
    state: { tickets },
    replies: ["T-1, to high."],
    expect: [
      { tool: "ask_user", optional: true },
      { tool: "set_priority", arguments: RAISE },
    ],
    ...fields,
  };
}
