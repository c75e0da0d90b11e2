const swc = require('@swc/core');

// dependency-cruiser has no setting that turns on JSX in its parser, which the console's views need.
const { parseFileSync } = swc;
swc.parseFileSync = (file, options) => parseFileSync(file, { ...options, tsx: file.endsWith('.tsx') });

// A folder may import only the folders before it.
const layers = ['tosca', 'model', 'planning', 'bpmn', 'engine', 'hosts', 'locations', 'store', 'platform'];
const interfaces = ['cli', 'api', 'console'];
const folders = (names) => `^src/(${names.join('|')})/`;

module.exports = {
  forbidden: [
    ...layers.map((layer, index) => ({
      name: `${layer}-imports-only-earlier-folders`,
      from: { path: folders([layer]) },
      to: { path: folders([...layers.slice(index + 1), ...interfaces]) },
    })),
    {
      name: 'service-tasks-build-on-tosca-to-locations',
      from: { path: '^service-tasks/' },
      to: { path: folders(['store', 'platform', ...interfaces]) },
    },
    {
      name: 'only-platform-imports-service-tasks',
      from: { path: '^src/', pathNot: '^src/platform/' },
      to: { path: '^service-tasks/' },
    },
    {
      name: 'cli-and-console-reach-the-store-through-platform',
      from: { path: folders(['cli', 'console']) },
      to: { path: folders(['store']) },
    },
    {
      name: 'only-engine-imports-bpmn-engine',
      from: { pathNot: '^src/engine/' },
      to: { path: 'node_modules/(bpmn-engine|bpmn-elements)/' },
    },
  ].map((rule) => ({ severity: 'error', ...rule })),
  options: { parser: 'swc', doNotFollow: { path: 'node_modules' } },
};
