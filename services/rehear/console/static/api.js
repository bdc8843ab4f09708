// Calls the service with the API key, which is kept until the tab closes.

/** Behind a proxy, several services can share an origin, and none may be sent another's key. */
const KEY = `rehear.key:${location.pathname}`;
const SLOW_SECONDS = 3;
/** How long the service may wait for earlier writes. It can then still say why it gave up. */
const WAIT_SECONDS = 30;
const USUAL_SECONDS = 45;
const LONG_SECONDS = 300;
/** These rewrite the stores, or bring a whole generation up to date. */
const LONG_CALLS = ["erase", "verify", "erasures", "diff", "promote", "rollback"];

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Whether the service is answering. Each change raises `connection` on the window. */
export const connection = { slowCalls: new Set(), lost: false, unready: false };

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const keepKey = (key) => sessionStorage.setItem(KEY, key);
export const dropKey = () => sessionStorage.removeItem(KEY);

/** A 401 also raises `keyneeded` on the window, since a key can be revoked at any moment. */
export async function call(name, fields = {}) {
  const key = sessionStorage.getItem(KEY);
  try {
    return await callWith(key, name, fields);
  } catch (error) {
    // A late answer to an earlier key says nothing of the present one.
    if (error.status === 401 && key === sessionStorage.getItem(KEY)) {
      dispatchEvent(new Event("keyneeded"));
    }
    throw error;
  }
}

export async function callWith(key, name, fields = {}) {
  const headers = { "Content-Type": "application/json", "Rehear-Timeout": WAIT_SECONDS };
  if (key) headers.Authorization = `Bearer ${key}`;
  const request = { method: "POST", headers, body: JSON.stringify(fields) };
  const seconds = LONG_CALLS.includes(name) ? LONG_SECONDS : USUAL_SECONDS;
  const { response, body } = await watched(answerWithin(seconds, `v1/${name}`, request));
  if (response.ok) return body;
  throw new Refusal(response.status, body.message);
}

/** Rehear's own answer, whether it is a result or a refusal. Anything else is thrown. */
async function answerWithin(seconds, path, request) {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), seconds * 1000);
  const response = await fetch(path, { ...request, signal: stop.signal }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  clearTimeout(timer);
  if (response?.ok ? body !== undefined : body?.error && body.message) return { response, body };
  if (stop.signal.aborted) {
    const advice = "If you asked for a change, it may still be made: refresh to see.";
    throw new Refusal(0, `Nothing came in ${seconds} seconds. ${advice}`);
  }
  if (!response) throw new Refusal(0, "Check that `rehear serve` is running, and try again.");
  const foreign = `The answer, with status ${response.status}, was not Rehear's. Check any proxy.`;
  throw new Refusal(response.status, foreign);
}

let lastBegun = 0;
let lastSettled = 0;

async function watched(answer) {
  const number = ++lastBegun;
  const announce = () => dispatchEvent(new Event("connection"));
  const timer = setTimeout(() => {
    connection.slowCalls.add(answer);
    announce();
  }, SLOW_SECONDS * 1000);
  const [outcome] = await Promise.allSettled([answer]);
  clearTimeout(timer);
  connection.slowCalls.delete(answer);
  // An answer to an older call says nothing about an outage that a newer one has met.
  if (number > lastSettled) connection.lost = outcome.status === "rejected";
  lastSettled = Math.max(lastSettled, number);
  connection.unready = outcome.value?.response.status === 503;
  announce();
  return answer;
}
