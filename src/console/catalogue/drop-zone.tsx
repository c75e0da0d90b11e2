import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { path, send } from '../api/client.js';
import { useSession } from '../api/session.js';
import type { Csar } from '../api/types.js';
import { Problem, Spinner } from '../ui/feedback.js';
import { FileButton } from '../ui/fields.js';
import { useAction } from '../ui/hooks.js';

/** Uploads a CSAR into the catalogue, or shows why it is refused. */
export function DropZone({ onAdded }: { onAdded: (csar: Csar) => void }): JSX.Element | null {
  const { start, busy, error } = useAction();
  const [isOver, setOver] = useState(false);
  const upload = ([file]: File[]): void => {
    if (file) start(async () => onAdded(await send<Csar>('POST', path`/csars?name=${file.name}`, file)));
  };
  const drag = (event: DragEvent): void => {
    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') upload([...(event.dataTransfer?.files ?? [])]);
  };
  if (!useSession().mayChange) return null;
  return (
    <>
      <div class={isOver ? 'drop-zone over' : 'drop-zone'} onDragOver={drag} onDragLeave={drag} onDrop={drag}>
        <div>
          <h3>Drop a CSAR here</h3>
          <p class="muted">A .csar or .zip archive, or one TOSCA file in YAML or XML.</p>
        </div>
        {busy ? (
          <Spinner label="Reading" />
        ) : (
          <FileButton label="Choose a file" accept=".csar,.zip,.yaml,.yml,.tosca,.xml" onFiles={upload} />
        )}
      </div>
      <Problem error={error} />
    </>
  );
}
