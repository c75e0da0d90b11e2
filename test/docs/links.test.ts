import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import Slugger from 'github-slugger';
import { marked } from 'marked';
import { expect, it } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');
const MANUAL = readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));

function parsed(page: string) {
  const slugger = new Slugger();
  const links: string[] = [];
  const anchors: string[] = [];
  void marked.walkTokens(marked.lexer(readFileSync(resolve(ROOT, page), 'utf8')), (token) => {
    if (token.type === 'link' || token.type === 'image') links.push(token.href);
    if (token.type === 'heading') anchors.push(slugger.slug(token.text));
  });
  return { links, anchors };
}

it.each(['README.md', 'CHANGELOG.md', ...MANUAL])('%s links only to what exists', (page) => {
  const broken = parsed(page).links.filter((link) => {
    if (URL.canParse(link)) return false;
    const [path, anchor] = link.split('#');
    const target = path ? resolve(ROOT, dirname(page), path) : page;
    return (path && !existsSync(target)) || (anchor && !parsed(target).anchors.includes(anchor));
  });
  expect(broken).toEqual([]);
});

it('lists every page of the manual in the README', () => {
  expect(parsed('README.md').links).toEqual(expect.arrayContaining(MANUAL));
});
