import { withStatusLine } from '../../lib/cli/status-line';
import { during } from '../../lib/support/activity';

/** The lines that a terminal would show. */
function screenOf(printed: string) {
  return printed.split('\n').map((line) => line.split('\r\u001B[K').at(-1)!.replace(/\r/g, ''));
}

test('the newest activity shows below what is printed, fits the line, and leaves no trace', async () => {
  let printed = '';
  const print = (text: string) => void (printed += text);
  const terminal = withStatusLine({ out: print, err: print, hasColour: () => false, ask: async () => 'y' }, () => 21);
  const failing = during('Planning shop', async () => {
    await during('Rendering a chart with a long name', () =>
      expect(screenOf(printed)).toEqual(['Rendering a chart wi']),
    );
    terminal.err('warning: one\n');
    expect(screenOf(printed)).toEqual(['warning: one', 'Planning shop...']);
    throw new Error('no');
  });
  await expect(failing).rejects.toThrow('no');
  expect(screenOf(printed)).toEqual(['warning: one', '']);
});
