// The page's requests, to the server. An export has a module of its own in this one's place.

export async function call(name, fields = {}) {
  const body = JSON.stringify(fields);
  const response = await fetch(`api/${name}`, { method: "POST", body }).catch(() => {
    const message = "The server does not answer. Is `pypolygames serve` still running?";
    throw Object.assign(new Error(message), { isOutage: true });
  });
  const content = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(content.error), { isOutage: response.status > 500 });
  return content;
}
