import { posix } from 'node:path';
import { own, isMap } from '../../../src/tosca/value.js';
import type { Plugin } from '../../plugin.js';
import { fileObstacle, filesFor } from '../scripts/script-files.js';
import { runScriptJob } from '../scripts/script-job.js';
import { hasType, isArchive, present, primaryOf, setting, stemOf } from './artifacts.js';
import { checkOut, fail, inJob, placed, steps, USE_UTF8, write } from './steps.js';

/** Chef saves the node with all its attributes, so its repository is the job's private folder. */
const CLIENT_RB = `job = ENV.fetch('TOPOPLAN_JOB')
chef_repo_path job
cookbook_path [File.join(job, 'cookbooks')]
file_cache_path File.join(job, 'cache')
listen false
`;

/** Runs a recipe file, or recipes of a cookbook, with `chef-client` in local mode on the host. */
export const chefPlugin: Plugin = {
  name: 'chef',
  runsOn: 'host',
  accepts: (artifact) => hasType(artifact, /chef|cookbook/i),
  obstacle: fileObstacle,

  async invoke(invocation) {
    const { implementation, csar } = invocation;
    const primary = primaryOf(implementation.artifact);
    const isRecipeFile = /\.rb$/i.test(primary);
    const references = [implementation.artifact, ...implementation.dependencies].flatMap(({ files }) => files);
    const isCookbook = (path: string): boolean =>
      isArchive(path) || present(csar.files, path, ['metadata.rb', 'metadata.json', 'recipes']).length > 0;
    const collections = references.filter((path) => !csar.files.get(path) && !isCookbook(path));
    const recipes = setting(invocation, 'recipe')?.split(/[\s,]+/) ?? (isRecipeFile ? [] : [stemOf(primary)]);
    const cookbook = recipes[0]?.replace(/^recipe\[|(::|[@\]]).*/g, '');
    const inputs = Object.fromEntries(Object.entries(invocation.inputs).filter(([, value]) => value !== null));
    // Cookbooks keep their attributes under their own name.
    const given = cookbook && own(inputs, cookbook);
    const attributes = {
      ...inputs,
      ...(cookbook && { [cookbook]: { ...inputs, ...(isMap(given) && given) } }),
      run_list: recipes.map((recipe) => (recipe.includes('[') ? recipe : `recipe[${recipe}]`)),
    };
    const berksfile = inJob(`cookbooks/${stemOf(primary)}/Berksfile`);
    const options = `--local-mode --no-color --config ${inJob('client.rb')} --json-attributes ${inJob('node.json')}`;
    return runScriptJob(invocation, {
      name: isRecipeFile ? posix.basename(primary) : `The Chef run of ${recipes.join(', ')}`,
      command: steps(
        `_tp_chef=$(command -v chef-client || command -v cinc-client) || ${fail('Neither chef-client nor cinc-client is installed. Install one on the host, for instance in an earlier operation.', 127)}`,
        `mkdir -p ${inJob('cookbooks')}`,
        ...collections.map((path) => checkOut(invocation, path, 'cookbooks', '')),
        ...references
          .filter(isCookbook)
          .map((path) => checkOut(invocation, path, `cookbooks/${stemOf(path)}`, 'recipes')),
        `if [ -f ${berksfile} ] && command -v berks >/dev/null; then`,
        `  berks vendor --berksfile ${berksfile} ${inJob('vendored')}; cp -R ${inJob('vendored')}/. ${inJob('cookbooks')}`,
        'fi',
        write('client.rb', CLIENT_RB),
        write('node.json', JSON.stringify(attributes)),
        USE_UTF8,
        `exec "$_tp_chef" ${options} ${isRecipeFile ? placed(invocation, primary) : ''}`,
      ),
      files: await filesFor(invocation, []),
    });
  },
};
