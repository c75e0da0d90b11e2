// GET lists the posts, newest first. POST adds the form field `text`, and answers 201 once the database has it.
import { text as readText } from 'node:stream/consumers';

const MAX_POST_LENGTH = 500;

export async function handle(request, response, call) {
  if (request.method !== 'POST') {
    const posts = await (await call('database')).json();
    return response.setHeader('content-type', 'application/json').end(JSON.stringify(posts.toReversed()));
  }
  const text = new URLSearchParams(await readText(request)).get('text')?.trim();
  if (!text || text.length > MAX_POST_LENGTH) {
    return response.writeHead(400).end(`A post has 1 to ${MAX_POST_LENGTH} characters.`);
  }
  const stored = await call('database', { method: 'POST', body: JSON.stringify({ text }) });
  response.writeHead(stored.status).end();
}
