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
      name: 'only-engine-imports-bpmn-engine',
      from: { pathNot: '^src/engine/' },
      to: { path: 'node_modules/(bpmn-engine|bpmn-elements)/' },
    },
  ].map((rule) => ({ severity: 'error', ...rule })),
  // The parser reads no JSX, so the console's views are left out.
  options: { parser: 'swc', exclude: { path: '[.]tsx$' }, doNotFollow: { path: 'node_modules' } },
};
