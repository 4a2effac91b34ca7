import { App, Chart } from 'cdk8s';
import { checkedName, checkedSettings, PLATFORM, type PlatformProps, type PlatformRoot } from './platform-root';

/**
 * What one cluster should have. Place addons, and any cdk8s construct, under it. It has a cdk8s app of its own, which
 * is never synthesized, so nothing reaches the output unplanned.
 */
export class Platform extends Chart implements PlatformRoot {
  readonly [PLATFORM] = true;
  readonly name: string;
  readonly directory: string;
  readonly settings: PlatformRoot['settings'];

  constructor(name: string, props: PlatformProps = {}) {
    super(new App(), checkedName(name));
    this.name = name;
    this.directory = props.directory ?? '.';
    this.settings = checkedSettings(name, props);
  }
}
