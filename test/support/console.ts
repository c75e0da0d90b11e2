import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from '../../scripts/browser.js';
import { scratchCli } from './cli.js';
import { serve } from './server.js';

const PATIENCE_MS = 90_000;
const SCREENSHOTS = process.env.TOPOPLAN_SCREENSHOTS;

/**
 * Gives a function that starts a server and opens its console, at laptop size, by the link that it prints.
 * It takes the applications whose processes have to be stopped afterwards.
 */
export function consoleInChromium() {
  let browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser.close());

  return async function openConsole(...leftRunning: string[]) {
    const cli = scratchCli();
    cli.locations({ east: { driver: 'local' } });
    const server = await serve(cli, '--allow-local');
    const page = await browser.newPage({
      viewport: { width: 1366, height: 768 },
      deviceScaleFactor: SCREENSHOTS ? 1.5 : 1,
    });
    page.setDefaultTimeout(PATIENCE_MS);
    page.on('dialog', (dialog) => void dialog.accept());
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
    page.on(
      'request',
      (request) =>
        /^https?:/.test(request.url()) && !request.url().startsWith(server.url) && faults.push(request.url()),
    );

    /** With TOPOPLAN_SCREENSHOTS set to a folder, saves the view there in both themes. */
    async function photograph(name: string) {
      for (const colorScheme of SCREENSHOTS ? ['dark', 'light'] : []) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}.png`) });
      }
    }

    onTestFinished(async () => {
      await page.close();
      for (const name of leftRunning) {
        await cli.start('cancel', name).finished;
        await cli.start('undeploy', name, '--yes', '--force').finished;
      }
      expect(faults).toEqual([]);
    });
    await page.goto(`${server.url}/#token=${server.token}`);

    const named = (role: string, name: string | RegExp) => page.getByRole(role, { name, exact: true });
    return {
      cli,
      server,
      page,
      photograph,
      named,
      press: (name: string | RegExp) => named('button', name).click(),
      follow: (name: string | RegExp) => named('link', name).first().click(),
      visit: (address: string) => page.goto(`${server.url}/#${address}`),
      field: (label: string) => page.getByLabel(label, { exact: true }).and(page.locator('input, select, textarea')),
      shape: (id: string) => page.locator(`.djs-element[data-element-id="${id}"]`),
      expectText: (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor(),
      expectStatus: (status: string) =>
        page.locator('.page-header .badge', { hasText: new RegExp(`^${status}$`) }).waitFor(),
    };
  };
}
