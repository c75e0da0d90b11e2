import {
  DescribeAvailabilityZonesCommand,
  DescribeKeyPairsCommand,
  DescribeSecurityGroupsCommand,
  DescribeSubnetsCommand,
  RunInstancesCommand,
} from '@aws-sdk/client-ec2';
import type { Finding } from '../driver.js';
import { finding } from '../finding.js';
import { clientFor, unless } from './client.js';
import type { Ec2Settings } from './driver.js';
import { imageOf, launchRequest } from './launch-request.js';

/** Looks up all that the settings name, and asks whether a launch would be allowed. */
export async function checkAccount(settings: Ec2Settings): Promise<Finding[]> {
  const { region, image, keyPair, securityGroups, subnet } = settings;
  const client = clientFor(settings);
  const credentials = await finding('credentials', async () => {
    await client.send(new DescribeAvailabilityZonesCommand());
    return `accepted in ${region}`;
  });
  if (!credentials.ok) return [credentials];

  const found = (subject: string, name: string, lookUp: Promise<unknown>): Promise<Finding> =>
    finding(subject, () => lookUp.then(() => `found ${name}`));
  const trials = [found('image', image, imageOf(settings))];
  if (keyPair)
    trials.push(found('keyPair', keyPair, client.send(new DescribeKeyPairsCommand({ KeyNames: [keyPair] }))));
  if (subnet) trials.push(found('subnet', subnet, client.send(new DescribeSubnetsCommand({ SubnetIds: [subnet] }))));
  for (const id of securityGroups ?? []) {
    trials.push(found('securityGroups', id, client.send(new DescribeSecurityGroupsCommand({ GroupIds: [id] }))));
  }
  const findings = [credentials, ...(await Promise.all(trials))];
  if (findings.some(({ ok }) => !ok)) return findings;

  const launch = await finding('launch', async () => {
    const request = await launchRequest(settings, {});
    await client.send(new RunInstancesCommand({ ...request, DryRun: true })).catch(unless('DryRunOperation'));
    return `a dry run for a ${request.InstanceType} passed`;
  });
  return [...findings, launch];
}
