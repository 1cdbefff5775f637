export const ignoreFieldsSpec = {};
