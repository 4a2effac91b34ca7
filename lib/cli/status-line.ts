import { subscribe } from 'node:diagnostics_channel';
import { redactText } from '../secrets/text/mask';
import { ACTIVITIES } from '../support/activity';
import type { Terminal } from './terminal';

const CLEAR_LINE = '\r\u001B[K';

/** Shows what is under way on the last line. It has no timer, which could overwrite a login's prompt. */
export function withStatusLine(terminal: Terminal, columns: () => number): Terminal {
  let shown = '';
  const show = (text: string): void => {
    if (text !== shown) terminal.err(`${CLEAR_LINE}${text.slice(0, columns() - 1)}\r`);
    shown = text;
  };
  const above =
    (print: Terminal['out']): Terminal['out'] =>
    (text, isSnapshot) => {
      const status = shown;
      show('');
      print(text, isSnapshot);
      if (text.endsWith('\n')) show(status);
    };
  subscribe(ACTIVITIES, (activities) => {
    const newest = (activities as readonly string[]).at(-1);
    show(newest === undefined ? '' : `${redactText(newest)}...`);
  });
  return {
    ...terminal,
    out: above(terminal.out),
    err: above(terminal.err),
    ask: (question) => {
      show('');
      return terminal.ask(question);
    },
  };
}
