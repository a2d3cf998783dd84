import { describe, expect, test } from 'vitest';
import {
  checked,
  fixed,
  gated,
  HELM_HOOK,
  HOOK,
  job,
  jobWith,
  objectsOf,
  resource,
  streamOf,
  WAITS,
} from '../../test/fixtures/manifests.ts';

const POST = { [HELM_HOOK]: 'post-install,post-upgrade' };
const WAIT = 'kubectl wait --for=condition=complete';
const words = (line) => ({ args: line.split(' ') });
const script = (text, env) => ({ command: ['sh', '-ec'], args: [text], env });

describe('waits in commands', () => {
  const jobs = [
    job('a', POST, {}, { namespace: 'one', labels: { step: 'db', app: 'x' } }),
    job('b', POST, {}, { namespace: 'one', labels: { app: 'x' } }),
    job('c', POST, {}, { namespace: 'two', labels: { step: 'db' } }),
  ];
  const awaitedBy = async (waiter, ...others) => {
    waiter.metadata.namespace = 'one';
    const { findings } = await checked([waiter, ...jobs, ...others]);
    return findings.flatMap(({ rule, job }) => (rule === 'deadlock' ? job : [])).join('');
  };
  const variable = [{ name: 'NAME', value: 'a' }];

  test.each([
    [words('wait --for=condition=complete job/a'), 'a'],
    [
      { command: ['/bin/kubectl', 'wait'], ...words('jobs.batch/a job.v1.batch/b --for create') },
      'ab',
    ],
    [words('oc wait --timeout 5m --for condition=Complete job a b'), 'ab'],
    [words('-n two wait --for=condition=complete job/c job/a'), 'c'],
    [words(`${WAIT} --namespace=$(NAMESPACE) job/a job/c`), 'a'],
    [words(`${WAIT} job -l step=db`), 'a'],
    [words(`${WAIT} job -A --selector=step==db`), 'ac'],
    [words(`${WAIT} job -lapp,!step`), 'b'],
    [words(`${WAIT} jobs --all`), 'ab'],
    [words(`${WAIT} job --field-selector metadata.name=b`), 'b'],
    [words('kubectl wait --for=condition=ready pod -l job-name=b'), 'b'],
    [{ ...words(`${WAIT} job/$(NAME)`), env: variable }, 'a'],
    [words('job a'), 'a'],
    [words('job-wr c -n two'), 'c'],
    [{ args: ['job-we', '-lapp in (x, y),step notin (db)'] }, 'b'],
    [{ command: ['/usr/local/bin/wait_for.sh', 'job', 'b'] }, 'b'],
    [script(`set -x\n${WAIT} \\\n  "job/a" 2>&1 && wait_for.sh job 'b'`), 'ab'],
    [script(`until ${WAIT} job a > b; do sleep 1; done`), 'a'],
    [script(`${WAIT} job/$(NAME) job/\${OTHER:-b}`, variable), 'ab'],
    [script(`J=b; timeout 9 ${WAIT} job/"$J"`), 'b'],
    [script(`for j in a b; do ${WAIT} job/$j; done`), 'ab'],
    [script(`bash -c '${WAIT} job/a'; out="$(${WAIT} job/b)"`), 'ab'],
    [script(`# it's ${WAIT} job/a\necho ${WAIT} job/a; echo "${WAIT} job/a"; ${WAIT} job/b`), 'b'],
    [script(`${WAIT} deploy/a; kubectl delete job/b`), ''],
    [words('kubectl wait --for=delete job/a'), ''],
    [words('kubectl wait --for=condition=ready pod a'), ''],
    [words(`${WAIT} cronjob/a`), ''],
    [words('pod-wr a'), ''],
  ])('%j waits for "%s"', async (container, awaited) => {
    expect(await awaitedBy(gated(container))).toBe(awaited);
  });

  test("an application's own argument `job` is no wait", async () => {
    const runs = (image) => gated({}, {}, { containers: [{ image, args: ['job', 'a'] }] });
    expect([await awaitedBy(runs('shop')), await awaitedBy(runs('k8s-wait-for'))]).toEqual([
      '',
      'a',
    ]);
  });

  test('a selector is content with the Jobs that exist by then', async () => {
    const early = job('d', { [HOOK]: 'Sync' }, {}, { namespace: 'one', labels: { app: 'x' } });
    expect(await awaitedBy(gated(words(`${WAIT} job -l app=x`)), early)).toBe('');
  });

  test.each([
    [{ mountPath: '/bin.d' }, '/bin.d/gate.sh', 'a'],
    [{ mountPath: '/run.sh', subPath: 'gate.sh' }, '/run.sh', 'a'],
    [{ mountPath: '/bin.d' }, '/bin.d/other.sh', ''],
  ])('a script in a ConfigMap counts if it is run: %j, %s', async (mount, path, awaited) => {
    const data = { 'gate.sh': `#!/bin/sh\n${WAIT} job/$NAME\n`, 'other.sh': 'true' };
    const waiter = gated(
      { command: ['sh', path], env: variable, volumeMounts: [{ name: 'v', ...mount }] },
      {},
      { volumes: [{ name: 'v', configMap: { name: 'bin' } }] },
    );
    expect(await awaitedBy(waiter, resource('ConfigMap', 'bin', {}, { data }))).toBe(awaited);
  });

  test('variables that multiply each other do not hide a later wait', async () => {
    const growth = `x=1; ${'x=$x$x$x; '.repeat(100)} for i in $x; do $i; done`;
    expect(await awaitedBy(gated(script(`${growth}; ${WAIT} job/a`)))).toBe('a');
  });

  test('a name from an unknown variable is reported', async () => {
    const { stderr } = await checked([gated(script(`${WAIT} job/$WHICH`))]);
    expect(stderr).toMatch(/^note: .*Deployment api: it waits for the Job \$WHICH/);
  });

  test('fix makes the Job a Sync hook', async () => {
    const { text, failed } = await fixed([gated(words('job-wr a')), job('a', POST)]);
    expect([failed, objectsOf(text)[1].metadata.annotations[HOOK]]).toEqual([false, 'Sync']);
  });
});

describe('waits that name no Job', () => {
  const migrate = job('api-migrate', POST);
  const WARNING = ['warning maybe-deadlock api-migrate'];
  const waiter = gated({ name: 'wait-for-migrations' });

  test.each([
    [{ name: 'await-schema' }, WARNING],
    [words('shop db check-migrations'), WARNING],
    [script('until ./manage.py migrate --check; do sleep 2; done'), WARNING],
    [script('until kubectl get job api-migrate | grep 1/1; do sleep 2; done'), WARNING],
    [{ name: 'wait-for-db', ...script('until pg_isready; do sleep 1; done') }, []],
    [{ name: 'migrate', ...script('until pg_isready; do sleep 1; done; shop migrate') }, []],
  ])('%j', async (container, findings) => {
    expect((await checked([gated(container), migrate])).brief).toEqual(findings);
  });

  test('fix leaves the Job, and the annotation in the message makes it a deadlock', async () => {
    const objects = [waiter, migrate];
    expect(await fixed(objects)).toMatchObject({ failed: false, text: streamOf(objects) });
    expect((await checked(objects)).findings[0].message).toContain(`${WAITS}: api-migrate`);
    const told = (value) =>
      checked([gated({ name: 'wait-for-migrations' }, { [WAITS]: value }), migrate]);
    expect((await told('api-migrate')).brief).toEqual(['error deadlock api-migrate']);
    expect((await told('')).brief).toEqual([]);
  });

  test.each([
    ['runs in time', [job('api-migrate', { [HOOK]: 'Sync' })], []],
    ['is no migration', [job('api-notify', POST)], []],
    ["is another application's", [migrate, job('blog-migrate', POST)], WARNING],
    [
      "is another application's, and early",
      [migrate, job('blog-migrate', { [HOOK]: 'Sync' })],
      WARNING,
    ],
    [
      'migrates by its command',
      [jobWith('api-hook', POST, { containers: [words('rake db:migrate')] })],
      ['warning maybe-deadlock api-hook'],
    ],
  ])('beside a Job that %s', async (_, jobs, findings) => {
    expect((await checked([waiter, ...jobs])).brief).toEqual(findings);
  });
});
