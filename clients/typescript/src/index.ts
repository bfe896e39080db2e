export { Agent, pull } from "./agent.js";
export { Control } from "./control.js";
export { MockdeskError } from "./transport.js";
export type * from "./types.js";
