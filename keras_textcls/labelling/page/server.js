// Talking to the server. A failure becomes an error whose message the page can show.

const STOPPED = "The server does not answer. Start keras-textcls label again, and open the address that it prints.";

export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response, reply;
  try {
    response = await fetch(path, { signal: AbortSignal.timeout(30000), ...(body && post) });
    reply = await response.json();
  } catch {
    throw new Error(STOPPED);
  }
  if (!response.ok) throw new Error(reply.error);
  return reply;
}
