// Stands in for cosmiconfig in the bundle. With it, graphile-worker would run a configuration file that it finds in
// the working folder, which may be a stranger's CSAR.
export const cosmiconfigSync = () => ({ search: () => null });
