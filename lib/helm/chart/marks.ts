/**
 * No digest may cover a Secret's values, so their changes are counted. The count is written together with the values,
 * and a run that is cut short after that still sees that the release has changed.
 */
export const CHANGES_ANNOTATION = 'brownfield/value-changes';

/** The wording that was counted last. A patch or a controller may keep the live text different, which is no new change. */
export const WORDING_ANNOTATION = 'brownfield/wording';
