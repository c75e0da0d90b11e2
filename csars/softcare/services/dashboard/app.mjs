// GET shows the page, with status 502 if a service is missing from it. POST passes a post on to the forum.
import { readFileSync } from 'node:fs';
import { text as readText } from 'node:stream/consumers';

const STYLE = readFileSync(new URL('style.css', import.meta.url), 'utf8');
const FORM = `<form method="post">
  <input name="text" aria-label="New post" placeholder="Write a post" maxlength="500" required><button>Post</button>
</form>`;
const CARDS = [
  { api: 'care', heading: "Today's care", row: ({ task, time }) => [task, time] },
  { api: 'multimedia', heading: 'Videos', row: ({ title, minutes }) => [title, `${minutes} min`] },
  { api: 'forum', heading: 'Forum', row: ({ text }) => [text, ''], form: FORM },
];

const escape = (value) => String(value).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

async function card({ api, heading, row, form = '' }, call) {
  const section = (content) => `<section><h2>${heading}</h2>${content}</section>`;
  try {
    const answer = await call(api);
    if (!answer.ok) throw new Error(await answer.text());
    const rows = (await answer.json()).map(row);
    const items = rows.map(([text, note]) => `<li>${escape(text)}<small>${escape(note)}</small></li>`);
    return {
      ok: true,
      html: section(`${form}<ul>${items.join('\n')}</ul><footer>From ${escape(answer.url)}</footer>`),
    };
  } catch (error) {
    return { ok: false, html: section(`<p role="alert">${escape(error.message)}</p>`) };
  }
}

export async function handle(request, response, call) {
  if (request.method === 'POST') {
    const answer = await call('forum', { method: 'POST', body: await readText(request) });
    const reason = await answer.text();
    return answer.ok ? response.writeHead(303, { location: '/' }).end() : response.writeHead(answer.status).end(reason);
  }
  const cards = await Promise.all(CARDS.map((one) => card(one, call)));
  const title = escape(process.env.TITLE);
  response.writeHead(cards.every(({ ok }) => ok) ? 200 : 502, { 'content-type': 'text/html; charset=utf-8' });
  response.end(`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE}</style>
<header><h1>${title}</h1><p>Care at home, in seven modules</p></header>
<main>${cards.map(({ html }) => html).join('\n')}</main>
</html>`);
}
