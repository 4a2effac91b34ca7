// Within this repository, a code that the catalogue lacks does not compile. The build does not copy this file, so
// addons from other packages are free to use codes of their own.
import './problem';

declare module './problem' {
  interface CodeRules {
    readonly listedOnly: true;
  }
}
