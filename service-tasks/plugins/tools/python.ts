import { posix } from 'node:path';
import { quote } from '../../../src/hosts/shell-text.js';
import { asText } from '../../../src/tosca/value.js';
import type { Invocation, Plugin } from '../../plugin.js';
import { fileObstacle, filesFor, pathOnHost, readScript } from '../scripts/script-files.js';
import { conventionVariables, pathWord, runScriptJob, variableName } from '../scripts/script-job.js';
import { interpreterOf, keepingOutput } from '../scripts/shell-command.js';
import { hasType, isArchive, primaryOf } from './artifacts.js';
import { inJob, needsOnHost, steps, unpack, write } from './steps.js';

/**
 * Runs a script, or the one in a folder, as `__main__`. Its arguments come from a file, so no process list has them.
 * Valid in Python 2 and 3, since a script's first line picks the interpreter.
 */
const LAUNCHER = String.raw`
import json, os, subprocess, sys, types

def script_in(folder):
    names = sorted(name for name in os.listdir(folder) if not name.startswith(('.', '__MACOSX', '__pycache__')))
    scripts = [name for name in names if name.endswith('.py')]
    if len(names) == 1 and os.path.isdir(os.path.join(folder, names[0])):
        return script_in(os.path.join(folder, names[0]))
    scripts = [name for name in scripts if name in ('__main__.py', 'main.py')][:1] or scripts
    if len(scripts) != 1:
        sys.exit('A Python archive needs a main.py, or exactly one .py file, at its top.')
    return os.path.join(folder, scripts[0])

def use_requirements(folder):
    libraries = os.path.join(folder, '.requirements')
    if os.path.isfile(os.path.join(folder, 'requirements.txt')) and not os.path.isdir(libraries):
        pip = ['-m', 'pip', 'install', '--quiet', '--upgrade', '--target', libraries + '-new', '-r', 'requirements.txt']
        if subprocess.call([sys.executable] + pip, cwd=folder) != 0:
            sys.exit('pip could not install requirements.txt.')
        if os.path.isdir(libraries + '-new'):
            os.rename(libraries + '-new', libraries)
    sys.path.insert(1, libraries)

call_file, script = sys.argv[1:]
with open(call_file, 'rb') as file:
    call = json.loads(file.read().decode('utf-8'))
os.remove(call_file)
if os.path.isdir(script):
    script = script_in(script)
    use_requirements(os.path.dirname(script))
sys.argv = [script] + call['arguments']
sys.path[0] = os.path.dirname(script)
outputs_file, process, launcher = os.environ['TOPOPLAN_OUTPUTS'], os.getpid(), sys.modules['__main__']
main = sys.modules['__main__'] = types.ModuleType('__main__')
main.__file__ = script
with open(script, 'rb') as file:
    code = compile(file.read(), script, 'exec')
try:
    exec(code, vars(main))
finally:
    outputs = {}
    for name, variable in call['outputs']:
        value = vars(main).get(variable, os.environ.get(variable))
        if isinstance(value, (str, type(u''), int, float, list, tuple, dict, getattr(os, 'PathLike', str))):
            outputs[name] = value
    if outputs and os.getpid() == process:
        with open(outputs_file, 'a') as file:
            file.write('\0=' + json.dumps(outputs, default=str, allow_nan=False) + '\0')
`;

/** Runs a Python script, or an archive or folder with one, on the host. */
export const pythonPlugin: Plugin = {
  name: 'python',
  runsOn: 'host',
  accepts: (artifact) =>
    /\.py$/i.test(primaryOf(artifact)) ||
    (hasType(artifact, /python/i) && !/\.((ba)?sh|whl)$/i.test(primaryOf(artifact))),
  obstacle: fileObstacle,

  async invoke(invocation) {
    const { implementation, operation, csar } = invocation;
    const primary = primaryOf(implementation.artifact);
    const packed = isArchive(primary);
    const script = csar.files.get(primary) && !packed ? await readScript(csar.files, primary) : undefined;
    const [asked = ''] = interpreterOf(script?.shebang ?? []);
    const programs = /python|pypy/.test(posix.basename(asked)) ? [asked, posix.basename(asked)] : [];
    const place = pathOnHost(invocation, primary);
    // Outside the job's folder, since the script may leave a daemon that needs the files.
    const entry = pathWord(packed ? `${place}.${csar.files.digest(primary).slice(0, 12)}` : place);
    const collected = implementation.convention === 'tosca' ? operation.outputs : [];
    const call = {
      arguments: argumentsOf(invocation),
      outputs: collected.map(({ name }) => [name, variableName(name)]),
    };
    const run = `PATH=$_tp_given exec "$_tp_python" -u ${inJob('launcher.py')} ${inJob('call.json')} ${entry}`;
    return runScriptJob(invocation, {
      name: posix.basename(primary),
      command: `_tp_given=$PATH\n${steps(
        `_tp_python=$(${[...programs, 'python3', 'python'].map((name) => `command -v ${quote(name)}`).join(' || ')}) || {`,
        needsOnHost(invocation, 'python3', 'python3'),
        '_tp_python=$(command -v python3); }',
        ...(packed ? [unpack(invocation, primary, entry)] : []),
        write('launcher.py', LAUNCHER),
        write('call.json', JSON.stringify(call)),
        'set +e',
        script ? keepingOutput(run, script) : run,
      )}`,
      files: await filesFor(invocation, script ? [primary] : []),
    });
  },
};

/** OpenTOSCA passes `DAs` and the inputs as `name=value` arguments. */
function argumentsOf(invocation: Invocation): string[] {
  if (invocation.implementation.convention !== 'opentosca') return [];
  const inputs = Object.entries(invocation.inputs).filter(([, value]) => value !== null);
  return [...conventionVariables(invocation).filter(([name]) => name === 'DAs'), ...inputs].map(
    ([name, value]) => `${name}=${asText(value)}`,
  );
}
