import { setTimeout as sleep } from 'node:timers/promises';
import {
  DescribeInstancesCommand,
  type Instance,
  paginateDescribeInstances,
  RunInstancesCommand,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';
import { OperationError } from '../../hosts/operation-error.js';
import type { Allocation, Tenant } from '../driver.js';
import { waitFor } from '../wait-for.js';
import { clientFor, unless } from './client.js';
import type { Ec2Settings } from './driver.js';
import { launchRequest } from './launch-request.js';

const TOKEN_TAG = 'topoplan:token';
const BOOT_MINUTES = 5;
const MOST_LAUNCHES = 10;
/** EC2 lists an instance only some time after its launch. */
const LISTING_PAUSES_MS = [1000, 2000, 4000];
const NOT_FOUND = 'InvalidInstanceID.NotFound';

export async function obtainInstance(settings: Ec2Settings, tenant: Tenant): Promise<Allocation> {
  const [found] = await instancesOf(settings, tenant);
  const id = found ?? (await launch(settings, tenant));
  const { PublicIpAddress, PrivateIpAddress = '', InstanceType = '' } = await running(settings, id, tenant.signal);
  const address = settings.address === 'private' ? PrivateIpAddress : PublicIpAddress;
  if (!address) {
    const remedy = 'Use a subnet that assigns one, or set "address: private" in the location.';
    throw new OperationError('no-address', `The instance ${id} has no public address. ${remedy}`);
  }
  tenant.log(`${id} (${InstanceType}) runs at ${address}\n`);
  const { port, login, region } = settings;
  const bootingUntil = Date.now() + BOOT_MINUTES * 60_000;
  return {
    access: { transport: 'ssh', address, port, ...login, bootingUntil, hostKeyAlias: `${id}.${region}` },
    attributes: {
      public_address: PublicIpAddress ?? PrivateIpAddress,
      private_address: PrivateIpAddress,
      instance_id: id,
      instance_type: InstanceType,
    },
    handle: { id, region },
  };
}

export async function releaseInstance(current: Ec2Settings, tenant: Tenant, allocation?: Allocation): Promise<void> {
  const held = allocation?.handle as { id: string; region: string } | undefined;
  // The location may have been pointed at another region since, where the instance would seem to be gone.
  const settings = held && held.region !== current.region ? { ...current, region: held.region } : current;
  let ids = [...(held ? [held.id] : []), ...(await instancesOf(settings, tenant))];
  for (const pause of LISTING_PAUSES_MS) {
    if (ids.length > 0) break;
    await sleep(pause, undefined, { signal: tenant.signal });
    ids = await instancesOf(settings, tenant);
  }
  for (const id of new Set(ids)) {
    await clientFor(settings)
      .send(new TerminateInstancesCommand({ InstanceIds: [id] }))
      .then(() => tenant.log(`Terminated ${id}\n`), unless(NOT_FOUND));
  }
}

/** The ids of the tenant's instances that have not ended. */
async function instancesOf(settings: Ec2Settings, { token }: Tenant): Promise<string[]> {
  const Filters = [{ Name: `tag:${TOKEN_TAG}`, Values: [token] }];
  const instances: Instance[] = [];
  for await (const { Reservations = [] } of paginateDescribeInstances({ client: clientFor(settings) }, { Filters })) {
    instances.push(...Reservations.flatMap(({ Instances = [] }) => Instances));
  }
  return instances.filter((instance) => !hasEnded(instance)).flatMap(({ InstanceId }) => InstanceId ?? []);
}

/**
 * The client token keeps a repeated request from launching again, even while the first instance is not listed yet.
 * A token whose instance has ended is spent, so the next one is tried.
 */
async function launch(settings: Ec2Settings, tenant: Tenant): Promise<string> {
  const { token, application, instance: name } = tenant;
  const request = await launchRequest(settings, tenant.properties);
  const tags = { Name: `${application} ${name}`, ...settings.tags, [TOKEN_TAG]: token };
  const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  const TagSpecifications = (['instance', 'volume'] as const).map((ResourceType) => ({ ResourceType, Tags }));
  for (let count = 0; count < MOST_LAUNCHES; count++) {
    tenant.signal.throwIfAborted();
    const answer = await clientFor(settings)
      .send(new RunInstancesCommand({ ...request, TagSpecifications, ClientToken: `${token}-${count}` }))
      .catch(unless('IdempotentParameterMismatch'))
      .catch(unless('IdempotentInstanceTerminated'));
    const instance = answer?.Instances?.[0];
    if (instance?.InstanceId && !hasEnded(instance)) return instance.InstanceId;
  }
  throw new OperationError('cloud-error', `${MOST_LAUNCHES} instances for ${name} have ended. Roll the run back.`);
}

function running(settings: Ec2Settings, id: string, signal: AbortSignal): Promise<Instance> {
  return waitFor(`${id} to run`, { minutes: 10, signal }, async () => {
    const answer = await clientFor(settings)
      .send(new DescribeInstancesCommand({ InstanceIds: [id] }))
      .catch(unless(NOT_FOUND));
    const instance = answer?.Reservations?.[0]?.Instances?.[0];
    const state = instance?.State?.Name ?? 'pending';
    if (state === 'pending' || state === 'running') return state === 'running' && instance;
    const reason = instance?.StateReason?.Message ?? 'no reason given';
    throw new OperationError('cloud-error', `The instance ${id} is ${state}: ${reason}.`);
  });
}

function hasEnded({ State }: Instance): boolean {
  return State?.Name === 'shutting-down' || State?.Name === 'terminated';
}
