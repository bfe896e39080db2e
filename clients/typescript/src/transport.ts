/** Send one request, retry it where that is safe, and turn a failure into an error that names the fix. */

import type { ClientOptions } from "./types.js";

/** The server refused a request, or could not be reached (`status` is then undefined). */
export class MockdeskError extends Error {
  override name = "MockdeskError";

  constructor(
    message: string,
    readonly status?: number,
    readonly code?: string,
  ) {
    super(message);
  }
}

export interface Exchange {
  response: Response;
  /** The parsed body; undefined when it is empty or not JSON. */
  body: any;
}

interface Request extends ClientOptions {
  body?: unknown;
  headers?: Record<string, string>;
  /** Whether sending it twice does no harm, so that it may wait out a server's restart. */
  repeatable: boolean;
}

export function baseUrl(url: string): string {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new MockdeskError(`${JSON.stringify(url)} is not a URL such as http://127.0.0.1:8787.`);
  }
  return url.replace(/\/+$/, "");
}

export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Whether Mockdesk itself, or its proxy, could not take the request. A scenario's own 503 is a logged call. */
function isBusy({ response, body }: Exchange): boolean {
  return [502, 503].includes(response.status) && body?.seq === undefined;
}

export async function send(method: string, url: string, request: Request): Promise<Exchange> {
  const { timeoutMs = 300_000, retryWaitsMs = [50, 250, 1000, 2000, 4000] } = request;
  const waits = request.repeatable ? [...retryWaitsMs] : [];
  const headers = new Headers({ "Content-Type": "application/json", ...request.headers });
  const body = JSON.stringify(request.body);
  while (true) {
    const wait = waits.shift();
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const response = await fetch(url, { method, headers, body, signal });
      const exchange = { response, body: parse(await response.text()) };
      if (wait === undefined || !isBusy(exchange)) return exchange;
    } catch (error) {
      if (wait === undefined || signal.aborted) {
        const { message } = ((error as Error).cause ?? error) as Error;
        // An agent URL's path is a secret, so only the address is named.
        const host = new URL(url).host;
        throw new MockdeskError(`Cannot reach Mockdesk at ${host} (${message}). Is \`mockdesk serve\` running?`);
      }
    }
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

export function checked<T>({ response, body }: Exchange): T {
  if (response.ok && (body !== undefined || response.status === 204)) return body;
  const stranger = `${new URL(response.url).host} answered ${response.status}. Is it a Mockdesk server?`;
  throw new MockdeskError(body?.error?.message ?? stranger, response.status, body?.error?.code);
}
