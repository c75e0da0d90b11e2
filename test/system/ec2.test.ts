import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { CREDENTIALS, REGION, startMoto } from '../support/moto.js';
import { freePort, makeKey, startSshd } from '../support/sshd.js';

// moto boots nothing. Its subnet here is a loopback range, where a real sshd stands in for the instances.
const SUBNET = '127.0.80.0/28';
const ADDRESSES = Array.from({ length: 15 }, (_, index) => `127.0.80.${index + 1}`);
const DEPLOY = ['deploy', 'csar', '--name', 'app', '--location', 'aws'];

let moto;
let location;
let sshd;

beforeAll(async () => {
  moto = await startMoto();
  return () => moto.stop();
});

beforeAll(async () => {
  const { ec2 } = moto;
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '127.0.80.0/24' })).Vpc;
  const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: SUBNET })).Subnet;
  const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: 'web', Description: 'web' });
  const { ImageId } = (await ec2.describeImages({ Filters: [{ Name: 'architecture', Values: ['x86_64'] }] })).Images[0];
  await ec2.createKeyPair({ KeyName: 'deploy' });
  const [trial] = (await ec2.runInstances({ ImageId, SubnetId, MinCount: 1, MaxCount: 1 })).Instances;
  await ec2.terminateInstances({ InstanceIds: [trial.InstanceId] });
  if (!ADDRESSES.includes(trial.PrivateIpAddress)) throw new Error('moto gives addresses outside the subnet');

  sshd = await startSshd({ addresses: ADDRESSES });
  const { port, user, privateKeyFile } = sshd;
  location = {
    driver: 'aws-ec2',
    endpoint: moto.endpoint,
    region: REGION,
    address: 'private',
    port,
    user,
    privateKeyFile,
    image: ImageId,
    keyPair: 'deploy',
    subnet: SubnetId,
    securityGroups: [GroupId],
    tags: { team: 'care' },
  };
  return () => sshd.stop();
});

async function instances() {
  const { Reservations } = await moto.ec2.describeInstances({});
  return Reservations.flatMap(({ Instances }) => Instances).filter(({ State }) => State.Name === 'running');
}

/** A command line that can find no AWS credentials but the dummy ones, and a CSAR with one host of that size. */
function cloudCli(settings = {}, host = {}) {
  const cli = scratchCli();
  for (const name of Object.keys(cli.env)) if (name.startsWith('AWS_')) delete cli.env[name];
  Object.assign(cli.env, {
    HOME: cli.folder,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
  });
  cli.locations({ aws: { ...location, ...settings } });
  cli.write('csar/create.sh', 'echo "${SSH_CONNECTION:?}" >"$HOME/connection"');
  cli.write('csar/service.yaml', {
    tosca_definitions_version: 'tosca_simple_yaml_1_3',
    topology_template: {
      node_templates: {
        vm: { type: 'Compute', capabilities: { host: { properties: host } } },
        web: {
          type: 'SoftwareComponent',
          requirements: [{ host: 'vm' }],
          interfaces: { Standard: { create: 'create.sh' } },
        },
      },
    },
  });
  onTestFinished(async () => {
    moto.intercept = () => undefined;
    for (const { InstanceId } of await instances()) await moto.ec2.terminateInstances({ InstanceIds: [InstanceId] });
  });
  return cli;
}

/** Deploys, and kills the command as soon as EC2 has launched the instance. Returns the client token. */
async function killedAtLaunch(cli): Promise<string> {
  const deploying = cli.start(...DEPLOY);
  let token = '';
  moto.intercept = ({ Action, ClientToken }) => {
    if (Action !== 'RunInstances') return;
    token = ClientToken;
    deploying.kill('SIGKILL');
  };
  expect((await deploying.finished).status).toBeNull();
  moto.intercept = () => undefined;
  return token;
}

/** The next listing of instances is empty, as it can be just after a launch. Returns the calls that follow. */
function lagOnce() {
  const calls = [];
  moto.intercept = (call) => {
    calls.push(call);
    const isFirst = calls.find(({ Action }) => Action === 'DescribeInstances') === call;
    return isFirst ? '<DescribeInstancesResponse><reservationSet/></DescribeInstancesResponse>' : undefined;
  };
  return calls;
}

test('a host is launched as its node and location say, used over SSH, and terminated', async () => {
  const cli = cloudCli({}, { num_cpus: 2, mem_size: '6 GB', disk_size: '40 GiB' });
  const { stderr } = await cli.run(...DEPLOY);
  expect(stderr).not.toContain('Warning');

  const [instance, ...others] = await instances();
  expect(others).toEqual([]);
  expect(instance).toMatchObject({
    InstanceType: 't3.large',
    ImageId: location.image,
    KeyName: 'deploy',
    SubnetId: location.subnet,
    SecurityGroups: [{ GroupId: location.securityGroups[0] }],
    Tags: expect.arrayContaining([
      { Key: 'team', Value: 'care' },
      { Key: 'Name', Value: 'app vm_0' },
    ]),
  });
  const { Volumes } = await moto.ec2.describeVolumes({ VolumeIds: [instance.BlockDeviceMappings[0].Ebs.VolumeId] });
  expect(Volumes[0].Size).toBe(40);
  expect(readFileSync(join(sshd.home, 'connection'), 'utf8')).toContain(` ${instance.PrivateIpAddress} `);

  await cli.run('undeploy', 'app', '--yes');
  expect(await instances()).toEqual([]);
});

test('a run killed at the launch resumes with the same instance', async () => {
  const cli = cloudCli();
  await killedAtLaunch(cli);
  const launched = await instances();
  await cli.run('resume', 'app');
  expect(launched).toMatchObject([{ InstanceType: 't3.micro' }]);
  expect(await instances()).toEqual(launched);
});

// moto ignores client tokens, so this can show only that the request is one that EC2 takes for a repeat.
test('while the instance is not listed yet, a resumed run repeats its client token', async () => {
  const cli = cloudCli();
  const token = await killedAtLaunch(cli);
  const calls = lagOnce();
  await cli.run('resume', 'app');
  expect(calls.filter(({ Action }) => Action === 'RunInstances')).toMatchObject([{ ClientToken: token }]);
  await cli.run('undeploy', 'app', '--yes');
  expect(await instances()).toEqual([]);
});

test('an instance whose launch was never answered is released', async () => {
  const cli = cloudCli();
  moto.intercept = ({ Action }) => (Action === 'RunInstances' ? 'cut off' : undefined);
  await cli.exits(1, ...DEPLOY);
  expect(await instances()).not.toEqual([]);
  lagOnce();
  await cli.run('rollback', 'app', '--yes');
  expect(await instances()).toEqual([]);
});

test('it waits for sshd, and keeps host keys by instance rather than by address', async () => {
  const port = await freePort();
  const cli = cloudCli({ port });
  const otherKey = readFileSync(`${await makeKey(join(cli.folder, 'other'))}.pub`, 'utf8');
  const earlierTenants = ADDRESSES.map((address) => `[${address}]:${port} ${otherKey}`).join('');
  cli.write('.ssh/known_hosts', earlierTenants);
  writeFileSync(join(cli.home, 'known_hosts'), earlierTenants);
  const boot = async () => {
    const server = await startSshd({
      addresses: ADDRESSES,
      port,
      settings: [`AuthorizedKeysFile ${sshd.privateKeyFile}.pub`],
    });
    onTestFinished(() => server.stop());
    return server;
  };

  const deploying = cli.start(...DEPLOY);
  await expect
    .poll(async () => (await cli.start('logs', 'app').finished).stdout, { timeout: 60_000 })
    .toContain('runs at');
  const first = await boot();
  expect(await deploying.finished).toMatchObject({ status: 0 });
  expect(existsSync(join(first.home, 'connection'))).toBe(true);

  await first.stop();
  expect((await cli.exits(1, 'invoke', 'app', 'vm', 'check')).stderr).toContain('Cannot reach');
  await boot();
  expect((await cli.exits(1, 'invoke', 'app', 'vm', 'check')).stderr).toMatch(
    /host key of i-\w+\.eu-west-1 has changed/,
  );
});

test('a size that no instance type has launches nothing', async () => {
  const cli = cloudCli({ instanceTypes: ['t3.small'] }, { mem_size: '4 GiB' });
  expect((await cli.exits(1, ...DEPLOY)).stderr).toContain('offers none with 1 CPU and 4096 MiB');
  expect(await instances()).toEqual([]);
});

test('locations check tries the credentials and each name, and launches nothing', async () => {
  const cli = cloudCli();
  const failures = async () => {
    const [{ findings }] = JSON.parse((await cli.exits(1, 'locations', 'check', 'aws', '--json')).stdout);
    return findings.filter(({ ok }) => !ok);
  };
  const { stdout } = await cli.run('locations', 'check', 'aws');
  expect(stdout).toContain('a dry run for a t3.micro passed');
  expect(await instances()).toEqual([]);

  delete cli.env.AWS_ACCESS_KEY_ID;
  expect(await failures()).toMatchObject([{ detail: expect.stringContaining('There are no AWS credentials') }]);

  cli.write('.aws/credentials', '[shop]\naws_access_key_id = AKIADUMMY\naws_secret_access_key = dummy-secret\n');
  cli.locations({ aws: { ...location, profile: 'shop', keyPair: 'lost', subnet: 'subnet-0123abcd' } });
  expect(await failures()).toMatchObject([{ subject: 'keyPair' }, { subject: 'subnet' }]);
});
