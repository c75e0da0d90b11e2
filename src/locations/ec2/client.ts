import { EC2Client } from '@aws-sdk/client-ec2';
import { OperationError } from '../../hosts/operation-error.js';
import { cached } from '../../tosca/collections.js';
import type { Ec2Settings } from './driver.js';

const clients = new WeakMap<Ec2Settings, EC2Client>();

/** One for each location, so that its machines share credentials and back off together when throttled. */
export function clientFor(settings: Ec2Settings): EC2Client {
  return cached(clients, settings, () => newClient(settings));
}

function newClient({ region, profile, endpoint }: Ec2Settings): EC2Client {
  // It is about future releases of the SDK, which users of a bundled one can do nothing about.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const requestHandler = { connectionTimeout: 10_000, socketTimeout: 60_000 };
  const client = new EC2Client({ region, profile, endpoint, requestHandler, retryMode: 'adaptive', maxAttempts: 6 });
  client.middlewareStack.add(
    (next) => (request) =>
      next(request).catch((cause: Error) => {
        throw explained(cause);
      }),
    { step: 'initialize', priority: 'high' },
  );
  return client;
}

function explained(cause: Error): OperationError {
  if (cause.name !== 'CredentialsProviderError') {
    return new OperationError('cloud-error', `EC2: ${cause.message} (${cause.name})`, { cause });
  }
  const remedy = 'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or set up a profile in ~/.aws.';
  return new OperationError('bad-credentials', `There are no AWS credentials: ${cause.message}. ${remedy}`, { cause });
}

/** For `catch`: turns one of EC2's error codes into no result. */
export function unless(code: string): (error: Error) => undefined {
  return (error) => {
    if ((error.cause as Error | undefined)?.name !== code) throw error;
    return undefined;
  };
}
