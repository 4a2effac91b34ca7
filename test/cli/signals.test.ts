import { stoppingOnSignals } from '../../lib/cli/signals';

test('after Ctrl-C, nothing speaks of an error', async () => {
  const kill = jest.spyOn(process, 'kill').mockReturnValue(true);
  const progress = jest.fn();
  const remedy = 'Changes that were already made are kept. Run the command again to continue.';
  const run = stoppingOnSignals({ progress } as any, async ({ signal }) => {
    process.listeners('SIGINT').at(-1)!('SIGINT');
    signal!.throwIfAborted();
  });
  await expect(run).rejects.toMatchObject({ remedy });
  expect(progress.mock.calls).toEqual([[`Stopping on SIGINT. ${remedy}`]]);
  expect(kill).toHaveBeenCalledWith(process.pid, 'SIGINT');
  kill.mockRestore();
});
