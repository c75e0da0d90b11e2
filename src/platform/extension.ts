/** What third parties need to write a plugin. */
export type { Invocation, InvocationResult, Plugin } from '../../service-tasks/plugin.js';
