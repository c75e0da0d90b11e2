// Lists the videos, with their length in minutes.
export async function handle(_request, response, call) {
  const records = await (await call('database')).json();
  const videos = records.map(({ title, seconds }) => ({ title, minutes: Math.round(seconds / 60) }));
  response.setHeader('content-type', 'application/json').end(JSON.stringify(videos));
}
