import { startApp, type App, type AppName, type Cluster } from '@trueup/testkit';
import { play, type Arranged } from '../cases/case.ts';
import type { MainCase } from '../cases/index.ts';
import { describeWrites, heading, labelled } from './narrate.ts';

/** Long enough for the rest of a burst of writes to be counted with its scene. */
const QUIET_MS = 400;

/** Plays one case aloud, and gives whether it came right. A restarted app takes its place in `apps`. */
export async function show(
  cluster: Cluster,
  apps: Map<AppName, App>,
  { app, story }: MainCase,
  arranged: Arranged,
): Promise<boolean> {
  const { audit } = cluster;
  const policyName = arranged.policy.metadata.name ?? '';
  let since = await audit.mark();
  const tellWrites = async (label: string): Promise<void> => {
    await audit.settle(app, { quietMs: QUIET_MS });
    labelled(label, 'yellow', describeWrites(await audit.writes(app, { since }), policyName));
    since = await audit.mark();
  };
  heading(app, story);
  try {
    await play(cluster, arranged, {
      async beforeScene(scene) {
        if (scene === arranged.scenes[0]) await tellWrites('Set up');
        console.log();
        labelled('What happens', 'red', [scene.wrong]);
      },
      async afterScene(state) {
        await tellWrites('The app did');
        labelled('Read back', 'green', state);
      },
      async whileAppIsDown(act) {
        await apps.get(app)?.stop();
        await act();
        apps.set(app, await startApp(app, { cluster }));
      },
    });
    return true;
  } catch (error) {
    labelled('FAILED', 'red', (error instanceof Error ? error.message : String(error)).split('\n'));
    console.error(apps.get(app)?.tail());
    return false;
  }
}
