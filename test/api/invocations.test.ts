import { expect, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { probe, UP } from '../support/probe.js';
import { serve } from '../support/server.js';

test('an operation is invoked synchronously or polled, and calls that come together take turns', async () => {
  const cli = scratchCli();
  const app = probe(cli);
  const api = await serve(cli, '--allow-local');
  const script = 'echo "on $TOPOPLAN_INSTANCE"; echo "count=7" >> "$TOPOPLAN_OUTPUTS"';
  await api.deploy(app.csar('shop', { web: { operations: [...UP, 'work'] } }, { script }));
  const work = { application: 'app', node: 'web', operation: 'work' };

  const together = await Promise.all([1, 2, 3].map(() => api.expectReply(200, 'POST /invocations?wait=50', work)));
  for (const result of together) {
    expect(result).toMatchObject({
      status: 'done',
      outputs: { count: expect.anything() },
      stdout: expect.stringMatching(/^on /),
    });
  }

  await api.run({ kind: 'scale', application: 'app', node: 'web', count: 2 });
  app.hold('web.work');
  const { id } = await api.expectReply(202, 'POST /invocations', work);
  expect((await api.get(`/invocations/${id}`)).status).toBe('running');
  app.hold('web.work', false);
  const { instances } = await api.get(`/invocations/${id}?wait=50`);
  expect(new Set(instances.map(({ stdout }) => stdout)).size).toBe(2);

  app.fail('web.work');
  expect(await api.expectReply(200, 'POST /invocations?wait=50', { ...work, node: 'web[1]' })).toMatchObject({
    status: 'failed',
    failures: [{ message: expect.stringContaining('was asked to fail') }],
  });
  expect((await api.expectReply(422, 'POST /invocations', { ...work, operation: 'wrok' })).detail).toContain('"work"');
});
