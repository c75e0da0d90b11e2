import { route } from '../http/route.js';
import { idempotent, STARTED, waitFor } from '../routes/runs.js';
import { waiting } from '../schemas/common.js';
import { invocationRequest, invocationResult, resultOf, startInvocation } from './invoke.js';

export const invocationRoutes = [
  route({
    id: 'invokeOperation',
    method: 'post',
    path: '/invocations',
    summary: 'Invoke an operation',
    description: 'Synchronous with `wait`, else polled. The same is served over SOAP, at `/api/v1/soap?wsdl`.',
    role: 'operator',
    query: waiting,
    headers: idempotent,
    body: invocationRequest,
    reply: invocationResult,
    statuses: STARTED,
    async handle(call) {
      const id = await startInvocation(call, call.body);
      const isOver = await waitFor(call, id, call.query.wait);
      call.response.status(isOver ? 200 : 202).location(`${call.request.baseUrl}/invocations/${id}`);
      return resultOf(call, id);
    },
  }),
  route({
    id: 'getInvocation',
    method: 'get',
    path: '/invocations/{invocation}',
    summary: 'Poll an invocation',
    role: 'viewer',
    query: waiting,
    reply: invocationResult,
    async handle(call) {
      await waitFor(call, call.params.invocation, call.query.wait);
      return resultOf(call, call.params.invocation);
    },
  }),
];
