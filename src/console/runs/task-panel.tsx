import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { list, path } from '../api/client.js';
import type { Invocation, Run } from '../api/types.js';
import { Badge, Problem } from '../ui/feedback.js';
import { SelectField } from '../ui/fields.js';
import { elapsed } from '../ui/format.js';
import { useLoad } from '../ui/hooks.js';
import { Facts, Section } from '../ui/layout.js';
import type { Step } from './run-record.js';

const COLOURS = new RegExp(`${String.fromCharCode(27)}\\[[0-9;?]*[A-Za-z]`, 'g');

/** A task's inputs, outputs and log. It has several steps if it runs on several instances, or was tried again. */
export function TaskPanel({ run, element, steps }: { run: Run; element: string; steps: Step[] }): JSX.Element {
  const [picked, setPicked] = useState<string>();
  const newest = [...Map.groupBy(steps, ({ label }) => label).values()].map((attempts) => attempts.at(-1)!);
  const step =
    steps.find(({ number }) => String(number) === picked) ??
    newest.find(({ status }) => status === 'failed') ??
    steps.at(-1)!;
  const details = useLoad(
    () => list<Invocation>(path`/runs/${run.id}/invocations`, { element }),
    [step.number, step.status],
    {
      every: step.status === 'running' ? 2000 : undefined,
    },
  );
  const one = details.data?.find(({ number }) => number === step.number);
  return (
    <>
      <p class="row">
        <Badge state={step.status} /> <span class="muted">{one && elapsed(one)}</span>
      </p>
      {steps.length > 1 && (
        <SelectField
          label="Attempt"
          options={steps.map(({ number, label, status }, index) => ({
            value: String(number),
            label: `${index + 1}. ${label}: ${status}`,
          }))}
          value={String(step.number)}
          onChange={setPicked}
        />
      )}
      <Problem error={details.error} />
      {one?.failure && <p class="notice bad">{one.failure.message}</p>}
      <Section title="Log">
        <Log key={step.number} step={step} />
        {step.isLogCut && (
          <small>
            This is the end of it. For all: <code>topoplan logs {run.application}</code>
          </small>
        )}
      </Section>
      <Facts title="Inputs" values={one?.inputs} />
      <Facts title="Outputs" values={one?.outputs} />
      <Facts
        title="Operation"
        values={
          one && {
            Node: one.label,
            Operation: `${one.interface}/${one.operation}`,
            Artifact: one.artifact,
            Host: one.host,
            Location: one.location,
            'Exit status': one.exitStatus,
          }
        }
      />
    </>
  );
}

/** Follows new output, unless the reader has scrolled up. */
function Log({ step: { log, status } }: { step: Step }): JSX.Element {
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current!.scrollTop = box.current!.scrollHeight;
  }, [log]);
  const noteScroll = (): void => {
    const { scrollHeight, scrollTop, clientHeight } = box.current!;
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < 24;
  };
  return (
    <pre class="log" role="log" tabindex={0} ref={box} onScroll={noteScroll}>
      {log.replace(COLOURS, '') || <i>{status === 'running' ? 'No output yet.' : 'It printed nothing.'}</i>}
    </pre>
  );
}
