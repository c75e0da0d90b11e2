// Lists the day's care tasks, in order of time.
export async function handle(_request, response, call) {
  const records = await (await call('database')).json();
  const tasks = records.toSorted((a, b) => a.time.localeCompare(b.time));
  response.setHeader('content-type', 'application/json').end(JSON.stringify(tasks));
}
