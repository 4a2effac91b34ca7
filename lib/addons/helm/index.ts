export { Helm } from '../../helm/chart/definition';
