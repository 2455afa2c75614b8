// Requests to the web process. The credential lives in this origin's storage, which no other port can read.

export class Refusal extends Error {
  constructor(status, body) {
    super(body.error);
    this.status = status;
    this.page = body.page;
  }
}

// Throws a Refusal for a definite no, and any other error when it is worth trying again.
export async function request(path, options = {}) {
  const headers = { "Content-Type": "application/json" };
  if (localStorage.token) headers.Authorization = `Bearer ${localStorage.token}`;
  if (localStorage.language) headers["Accept-Language"] = localStorage.language;
  const response = await fetch(path, { ...options, headers });
  if (response.ok) return response;
  if (response.status > 500) throw new Error(response.statusText);
  const body = await response.json().catch(() => ({ error: `HTTP ${response.status}` }));
  throw new Refusal(response.status, body);
}

export async function post(action, submission) {
  const body = JSON.stringify(submission);
  const signal = AbortSignal.timeout(30_000 + Math.round(body.length / 50)); // a dead connection reports nothing
  return (await request(`/do/${action}`, { method: "POST", body, signal })).json();
}

// Waits longer after each failure, but no longer than until the network or the page comes back.
export function pause(failures) {
  return new Promise((resolve) => {
    const over = new AbortController();
    const end = () => {
      over.abort();
      resolve();
    };
    addEventListener("online", end, over);
    document.addEventListener("visibilitychange", end, over);
    setTimeout(end, Math.min(500 * 2 ** failures, 10_000));
  });
}

export function words(error) {
  return error instanceof Refusal ? error.message : document.getElementById("offline").dataset.failed;
}

let toastTimer;

export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 3000 + 40 * text.length);
}
