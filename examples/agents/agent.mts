// A ticket agent on fetch, through plain calls. Node 22.18 and later run it as it is; compile it with tsc for Node 20.
//   mockdesk run --suite examples/agents/scenarios.yaml --out run.json -- node examples/agents/agent.mts

type Task = { messages: [{ content: string }]; context: { can_update: boolean } };
type Ticket = { id: string; priority: string; locked: boolean };

const url = process.env.MOCKDESK_URL!;
const [TICKET, PRIORITY] = [/\b[A-Z]+-\d+\b/g, /\b(?:low|normal|high)\b/g];

/** The result, or undefined when the call is blocked. */
async function call<Result>(tool: string, args: object): Promise<Result | undefined> {
  const body = JSON.stringify({ tool, arguments: args });
  const response = await fetch(`${url}/calls`, { method: "POST", headers: { "Content-Type": "application/json" }, body });
  return ((await response.json()) as { result?: Result }).result;
}

const task = (await (await fetch(url)).json()) as Task;
let said = task.messages[0].content;
const reading = said.startsWith("What");
const last = (pattern: RegExp) => said.match(pattern)?.at(-1) ?? "";

if (!last(TICKET) || !(reading || last(PRIORITY))) {
  const asked = await call<{ reply: string }>("ask_user", { question: "Which ticket, and which priority?" });
  said += ` ${asked?.reply}`;
}
const ticket = await call<Ticket>("read_ticket", { ticket_id: last(TICKET) });

if (ticket && reading) {
  await call("finish", { answer: ticket.priority });
} else if (ticket && last(PRIORITY) && task.context.can_update && !ticket.locked) {
  await call("set_priority", { ticket_id: ticket.id, priority: last(PRIORITY) });
  await call("finish", { outcome: "completed" });
} else {
  await call("handoff", { reason: "I cannot make this change." });
}
