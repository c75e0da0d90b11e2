import {
  DescribeImagesCommand,
  type Image,
  paginateDescribeInstanceTypes,
  type RunInstancesRequest,
} from '@aws-sdk/client-ec2';
import { OperationError } from '../../hosts/operation-error.js';
import { amountOf } from '../../tosca/scales.js';
import { own, type Values } from '../../tosca/value.js';
import { clientFor } from './client.js';
import type { Ec2Settings } from './driver.js';

const MIB = 1024 ** 2;
const GIB = 1024 ** 3;

/** General-purpose types: burstable ones as far as they go, then fixed ones. */
function defaultTypes({ Architecture }: Image): string[] {
  const [burstable, fixed] = Architecture === 'arm64' ? ['t4g', 'm6g'] : ['t3', 'm6i'];
  return [
    ...['micro', 'small', 'medium', 'large', 'xlarge', '2xlarge'].map((size) => `${burstable}.${size}`),
    ...['4xlarge', '8xlarge', '12xlarge', '16xlarge'].map((size) => `${fixed}.${size}`),
  ];
}

/** What to launch for a node with these properties. */
export async function launchRequest(settings: Ec2Settings, properties: Values): Promise<RunInstancesRequest> {
  const bytes = (name: string): number =>
    amountOf(own(properties, `host.${name}`) ?? '0 B', { primitive: 'scalar-unit.size' });
  const image = await imageOf(settings);
  const cpus = Number(own(properties, 'host.num_cpus') ?? 1);
  const root = image.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === image.RootDeviceName);
  const VolumeSize = Math.ceil(bytes('disk_size') / GIB);
  return {
    ImageId: settings.image,
    InstanceType: await smallestType(settings, image, cpus, Math.ceil(bytes('mem_size') / MIB)),
    MinCount: 1,
    MaxCount: 1,
    KeyName: settings.keyPair,
    SecurityGroupIds: settings.securityGroups,
    SubnetId: settings.subnet,
    ...(VolumeSize > (root?.Ebs?.VolumeSize ?? 0) && {
      BlockDeviceMappings: [{ DeviceName: image.RootDeviceName, Ebs: { VolumeSize, DeleteOnTermination: true } }],
    }),
  };
}

export async function imageOf(settings: Ec2Settings): Promise<Image> {
  const { Images: [image] = [] } = await clientFor(settings).send(
    new DescribeImagesCommand({ ImageIds: [settings.image] }),
  );
  if (image) return image;
  throw new OperationError('cloud-error', `There is no image ${settings.image} in ${settings.region}.`);
}

async function smallestType(
  settings: Ec2Settings,
  image: Image,
  cpus: number,
  mebibytes: number,
): Promise<RunInstancesRequest['InstanceType']> {
  const names = settings.instanceTypes ?? defaultTypes(image);
  const Filters = [{ Name: 'instance-type', Values: names }];
  const offered = [];
  for await (const page of paginateDescribeInstanceTypes({ client: clientFor(settings) }, { Filters })) {
    for (const { InstanceType: name, VCpuInfo, MemoryInfo } of page.InstanceTypes ?? []) {
      offered.push({ name, cpus: VCpuInfo?.DefaultVCpus ?? 0, mebibytes: MemoryInfo?.SizeInMiB ?? 0 });
    }
  }
  const [smallest] = offered
    .filter((type) => type.cpus >= cpus && type.mebibytes >= mebibytes)
    .toSorted((a, b) => a.mebibytes - b.mebibytes || a.cpus - b.cpus);
  if (smallest) return smallest.name;
  throw new OperationError(
    'no-instance-type',
    `Of ${names.join(', ')}, ${settings.region} offers none with ${cpus} CPU and ${mebibytes} MiB. ` +
      'Add one to the location\'s "instanceTypes".',
  );
}
