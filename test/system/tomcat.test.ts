import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { freePort } from '../support/sshd.js';
import { envelope, wsdl, yamlCsar } from '../plugins/services/services.js';
import { scratchCli } from '../support/cli.js';
import { zipWith } from '../support/csar-files.js';

const CATALINA_HOME = '/usr/share/tomcat10';
const base = mkdtempSync(join(tmpdir(), 'topoplan-tomcat-'));
let tomcat;
let url;
let log = '';

beforeAll(async () => {
  const port = await freePort();
  url = `http://127.0.0.1:${port}`;
  const files = {
    'conf/server.xml': `<Server port="-1"><Service name="Catalina"><Connector address="127.0.0.1" port="${port}"/>
      <Engine name="Catalina" defaultHost="localhost"><Realm className="org.apache.catalina.realm.MemoryRealm"/>
      <Host name="localhost" appBase="webapps"/></Engine></Service></Server>`,
    'conf/tomcat-users.xml':
      '<tomcat-users><user username="ann" password="sesame" roles="manager-script"/></tomcat-users>',
    'conf/Catalina/localhost/manager.xml': `<Context docBase="${CATALINA_HOME}-admin/manager" privileged="true"/>`,
    'conf/catalina.properties': `common.loader="${CATALINA_HOME}/lib/*.jar"\ntomcat.util.scan.StandardJarScanFilter.jarsToSkip=*.jar`,
    'conf/web.xml': `<web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0">
      <servlet><servlet-name>jsp</servlet-name><servlet-class>org.apache.jasper.servlet.JspServlet</servlet-class></servlet>
      <servlet-mapping><servlet-name>jsp</servlet-name><url-pattern>*.jsp</url-pattern></servlet-mapping></web-app>`,
  };
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(base, path)), { recursive: true });
    writeFileSync(join(base, path), content);
  }
  for (const folder of ['webapps', 'temp']) mkdirSync(join(base, folder));
  const env = { PATH: process.env.PATH, CATALINA_HOME, CATALINA_BASE: base, CATALINA_OPTS: '-XX:TieredStopAtLevel=1' };
  tomcat = spawn(`${CATALINA_HOME}/bin/catalina.sh`, ['run'], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  tomcat.stderr.on('data', (text) => (log += text));
  await vi.waitUntil(() => log.includes('Server startup in'), { timeout: 60_000, interval: 200 });
}, 70_000);

afterAll(async () => {
  if (tomcat?.kill('SIGKILL')) await once(tomcat, 'close');
  rmSync(base, { recursive: true, force: true });
});

const SERVICES = {
  'soap.jsp': `<%@ page contentType="text/xml" %><% if ("wsdl".equals(request.getQueryString())) { %>${wsdl()}<% } else {
    String name = new String(request.getInputStream().readAllBytes()).replaceAll(".*<Name>|</Name>.*", "");
    %>${envelope('<createVMResponse><VMIP><%= name %>.soap</VMIP></createVMResponse>')}<% } %>`,
  'rest.jsp': '<%@ page contentType="application/json" %>{"VMIP": "<%= request.getParameter("name") %>.rest"}',
  // Large enough for uploads to overlap, and for Tomcat to hang up on one that it refuses.
  ballast: randomBytes(6 << 20),
};
const SOAP = { ServiceEndpoint: '/soap.jsp', operation: 'createVM' };
const REST = { InvocationType: 'REST', url: '/rest.jsp?name={{Name}}' };

/** Each has a data folder of its own, so that only Tomcat can keep them from deploying twice. */
function user(war, properties, password = 'sesame') {
  const cli = scratchCli();
  cli.write('home/config.yaml', { tomcat: { url, user: 'ann', password } });
  cli.write('app/service.yaml', yamlCsar({ type: 'topoplan.artifacts.War', file: 'provider.war', properties }));
  copyFileSync(war, join(cli.folder, 'app/provider.war'));
  return cli;
}

test('deploys a WAR once for several processes, and calls it by SOAP and REST', { timeout: 90_000 }, async () => {
  const war = await zipWith(SERVICES);
  const addressFrom = async (properties) => {
    const cli = user(war, properties);
    await cli.run('deploy', 'app', '--name', 'app', '--allow-local');
    return (await cli.json('outputs', 'app')).address;
  };
  expect(await Promise.all([SOAP, REST, SOAP].map(addressFrom))).toEqual(['web.soap', 'web.rest', 'web.soap']);

  const [name] = readdirSync(join(base, 'webapps')).toSorted();
  const headers = { authorization: `Basic ${btoa('ann:sesame')}` };
  expect(await (await fetch(`${url}/manager/text/stop?path=/${name}`, { headers })).text()).toMatch(/^OK/);
  expect(await addressFrom(REST)).toBe('web.rest');
  expect(log.match(/Deploying web application archive/g)).toHaveLength(1);
});

test('names the cause if the login is wrong, or the WAR does not start', { timeout: 60_000 }, async () => {
  const war = await zipWith({ 'WEB-INF/web.xml': '<web-app' });
  const { stderr } = await user(war, SOAP, 'mistaken').exits(1, 'deploy', 'app', '--allow-local');
  expect(stderr).toMatch(/answered 401.*manager-script/s);
  expect(stderr).not.toContain('mistaken');
  expect((await user(war, SOAP).exits(1, 'deploy', 'app', '--allow-local')).stderr).toContain(
    'Tomcat cannot run provider.war',
  );
});
