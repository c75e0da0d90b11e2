export { launchBrowser, openInModeler } from '../../scripts/browser.js';
