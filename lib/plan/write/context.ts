import type { Consumer } from '../../model/consumer';

export interface WriteContext {
  readonly platform: string;
  readonly consumer: Consumer;
}
