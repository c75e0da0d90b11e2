import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const { resolve } = createRequire(import.meta.url);

/** Starts the headless Chromium that is on PATH. */
export function launchBrowser() {
  const executablePath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find((path) => existsSync(path));
  if (!executablePath) throw new Error('No Chromium was found on PATH. Install the package "chromium".');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** Opens a plan in stock bpmn-js, which the page holds as the global `modeler`. */
export async function openInModeler(browser, xml) {
  const page = await browser.newPage();
  await page.setContent('<div id="canvas" style="height: 700px"></div>');
  await page.addScriptTag({ path: resolve('bpmn-js/dist/bpmn-modeler.production.min.js') });
  const warnings = await page.evaluate(async (text) => {
    globalThis.modeler = new globalThis.BpmnJS({ container: '#canvas' });
    const result = await globalThis.modeler.importXML(text);
    return result.warnings.map(({ message }) => message);
  }, xml);
  return { page, warnings };
}
