// Draws a plan as bpmn-js shows it.
import { readFile, writeFile } from 'node:fs/promises';
import { launchBrowser, openInModeler } from './browser.js';

const [file, output] = process.argv.slice(2);
if (!/\.(svg|png)$/.test(output ?? '')) {
  console.error('Usage: node scripts/render-plan.js FILE OUT.(svg|png)');
  process.exit(2);
}

const xml = await readFile(file, 'utf8');
const browser = await launchBrowser();
try {
  const { page, warnings } = await openInModeler(browser, xml);
  for (const warning of warnings) console.error(`${file}: ${warning}`);
  const { svg } = await page.evaluate(() => globalThis.modeler.saveSVG());
  // The background keeps the picture readable on dark pages.
  await page.setContent(svg);
  const picture = page.locator('svg');
  const framed = await picture.evaluate((element) => {
    element.style.background = 'white';
    element.style.border = '20px solid white';
    return new XMLSerializer().serializeToString(element);
  });
  await writeFile(output, output.endsWith('.svg') ? framed : await picture.screenshot());
} finally {
  await browser.close();
}
